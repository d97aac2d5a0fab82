weft_layer(trace
  SOURCES call_history.cpp recorder.cpp trace_file.cpp
  USES weft_base)
set_source_files_properties(trace_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
