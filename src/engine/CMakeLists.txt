weft_layer(engine
  SOURCES collective_task.cpp context.cpp context_lock.cpp graph_run.cpp schedule_cache.cpp
          exposed_space.cpp graph_run_remote.cpp remote_run.cpp
  USES weft_message weft_plan)
