weft_layer(process
  SOURCES abort.cpp configuration_check.cpp cpu_quota.cpp cpus.cpp group.cpp launcher.cpp
          machine.cpp output.cpp place.cpp pmi_client.cpp pmi_connection.cpp pmi_line.cpp
          process_mapping.cpp process_table.cpp python.cpp spawn_request.cpp store_launcher.cpp
  USES weft_base ${CMAKE_DL_LIBS})
target_include_directories(weft_process SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})

if(WEFT_WITH_PMIX)
  target_sources(weft_process PRIVATE pmix_client.cpp)
  target_include_directories(weft_process SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
  target_compile_definitions(weft_process PRIVATE PMIX_LIBRARY_DIR="${pmix_LIBDIR}")
else()
  target_sources(weft_process PRIVATE without_pmix.cpp)
endif()
