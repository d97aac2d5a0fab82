weft_layer(comm
  SOURCES agreement_plan.cpp banks.cpp calls/blocking_exchange.cpp calls/callbacks.cpp
          calls/collective_entry.cpp calls/collectives.cpp calls/exchange.cpp calls/messages.cpp
          calls/partitioned.cpp calls/probe.cpp calls/requests.cpp calls/unsized.cpp
          calls/wait_reasons.cpp common_error.cpp communicator.cpp construction.cpp
          context_id_allocation.cpp dynamic/guests.cpp dynamic/meeting.cpp dynamic/names.cpp
          dynamic/port.cpp dynamic/ports.cpp dynamic/spawn.cpp job.cpp memory_pool.cpp recovery.cpp
          registry.cpp topologies.cpp
  USES weft_watchdog)
