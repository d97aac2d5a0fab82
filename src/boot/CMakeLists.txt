weft_layer(boot
  SOURCES abort.cpp cpus.cpp group.cpp host_survey.cpp launcher.cpp losses.cpp output.cpp place.cpp
          pmi_client.cpp pmi_line.cpp process_mapping.cpp python.cpp socket.cpp terms.cpp
  USES weft_base ${CMAKE_DL_LIBS})

if(WEFT_WITH_PMIX)
  target_sources(weft_boot PRIVATE pmix_client.cpp)
  target_include_directories(weft_boot SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
  target_compile_definitions(weft_boot PRIVATE PMIX_LIBRARY_DIR="${pmix_LIBDIR}")
else()
  target_sources(weft_boot PRIVATE without_pmix.cpp)
endif()
