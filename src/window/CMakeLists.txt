weft_layer(window
  SOURCES active_target.cpp am_fallback.cpp controls.cpp creation.cpp fallback_operations.cpp operations.cpp
          passive_target.cpp regions.cpp segment.cpp server.cpp target_queue.cpp
  USES weft_comm)
