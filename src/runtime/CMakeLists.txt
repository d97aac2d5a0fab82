weft_layer(runtime
  SOURCES heap_hooks.cpp job_trace.cpp membership.cpp network.cpp shut_down.cpp start_up.cpp
          job_records.cpp termination.cpp
  USES weft_io weft_window weft_zero_copy)
if(WEFT_WITH_LIBFABRIC)
  target_sources(weft_runtime PRIVATE fabric_network.cpp)
else()
  target_sources(weft_runtime PRIVATE without_fabric.cpp)
endif()
