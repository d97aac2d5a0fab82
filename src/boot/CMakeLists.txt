weft_layer(boot
  SOURCES cpus.cpp group.cpp launcher.cpp losses.cpp place.cpp pmi_client.cpp pmi_line.cpp
          pmix_client.cpp process_mapping.cpp socket.cpp terms.cpp
  USES weft_base ${CMAKE_DL_LIBS})

# Only PMIx's header is used: its library is loaded by the jobs that need it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(pmix REQUIRED pmix)
target_include_directories(weft_boot SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
set_source_files_properties(pmix_client.cpp PROPERTIES
                            COMPILE_DEFINITIONS PMIX_LIBRARY_DIR="${pmix_LIBDIR}")
