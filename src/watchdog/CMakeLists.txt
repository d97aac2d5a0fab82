weft_layer(watchdog
  SOURCES clock.cpp collective_log.cpp collective_logs.cpp deadlock.cpp diagnosis.cpp directory.cpp
          failure_detector.cpp local_monitor.cpp mismatch.cpp out_of_band.cpp site.cpp sockets.cpp
          stall_report.cpp table.cpp watchdog.cpp wire.cpp
  USES weft_coll)
set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
