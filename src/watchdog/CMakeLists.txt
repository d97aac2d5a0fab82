weft_layer(watchdog
  SOURCES clock.cpp collective_log.cpp deadlock.cpp diagnosis.cpp directory.cpp failure_detector.cpp
          local_monitor.cpp mismatch.cpp node_tree.cpp out_of_band.cpp rank_set.cpp report.cpp
          sites.cpp sockets.cpp source_lines.cpp summary.cpp watchdog.cpp wire.cpp
          collector.cpp records.cpp
  USES weft_coll)
target_include_directories(weft_watchdog SYSTEM PRIVATE ${libdw_INCLUDE_DIRS})
set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
