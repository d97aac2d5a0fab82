weft_layer(coll
  SOURCES admission.cpp collective_task.cpp dependency_driver.cpp mapped_run.cpp run_events.cpp
          schedule_cache.cpp steps/card_buffers.cpp steps/card_steps.cpp steps/exposed_space.cpp
          steps/message_steps.cpp steps/peer_buffers.cpp steps/remote_steps.cpp
  USES weft_progress)
