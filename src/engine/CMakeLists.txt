weft_layer(engine
  SOURCES
    callbacks.cpp
    card_buffers.cpp
    collective_task.cpp
    context.cpp
    contexts.cpp
    engine.cpp
    engine_cores.cpp
    engine_thread.cpp
    exposed_space.cpp
    graph_run.cpp
    graph_run_remote.cpp
    mapped_run.cpp
    peer_buffers.cpp
    remote_run.cpp
    run_events.cpp
    schedule_cache.cpp
    supplies.cpp
    triggered_run.cpp
  USES weft_message weft_plan)
# Only hwloc's header is used: its library is loaded by the ranks that need it.
target_include_directories(weft_engine SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
