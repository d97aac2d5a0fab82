weft_layer(trace
  SOURCES call_history.cpp counters.cpp observation.cpp output_file.cpp recorder.cpp
          thread_profile.cpp trace_file.cpp
          profile/advice.cpp profile/findings.cpp profile/html.cpp profile/json.cpp
          profile/summary.cpp profile/text.cpp profile/wording.cpp
  USES weft_base)
set_source_files_properties(trace_file.cpp profile/json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
