weft_layer(coll
  SOURCES admission.cpp collective_task.cpp graph_run.cpp graph_run_remote.cpp mapped_run.cpp
          remote_run.cpp run_events.cpp schedule_cache.cpp steps/card_buffers.cpp
          steps/exposed_space.cpp steps/peer_buffers.cpp triggered_run.cpp
  USES weft_progress)
