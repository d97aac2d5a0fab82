weft_layer(progress
  SOURCES callbacks.cpp context.cpp contexts.cpp engine.cpp engine_cores.cpp engine_thread.cpp
          start_policy.cpp task_queue.cpp
  USES weft_consensus weft_p2p weft_rma)
# Only hwloc's header is used: its library is loaded by the ranks that need it.
target_include_directories(weft_progress SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
