weft_layer(watchdog
  SOURCES clock.cpp collective_log.cpp diagnosis.cpp failure_detector.cpp local_monitor.cpp
          out_of_band.cpp report.cpp sockets.cpp watchdog.cpp wire.cpp
  USES weft_coll)
set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
