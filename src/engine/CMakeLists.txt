weft_layer(engine
  SOURCES collective_task.cpp context.cpp context_lock.cpp graph_run.cpp schedule_cache.cpp
  USES weft_message weft_plan)
