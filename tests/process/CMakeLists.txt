weft_unit_test(process_test SOURCES cpu_quota_test.cpp group_test.cpp pmi_test.cpp
                                    process_table_test.cpp
               USES weft_process)

if(NOT runs_jobs)
  return()
endif()
weft_unit_test(start_test SOURCES host_mapping_test.cpp scale_test.cpp start_test.cpp
               USES shell_test weft_cli)
add_executable(only_starts only_starts.cpp)
target_include_directories(only_starts PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(only_starts PRIVATE Weft::mpi)
add_dependencies(start_test only_starts)

add_executable(last_words last_words.cpp)
target_link_libraries(last_words PRIVATE Weft::mpi Threads::Threads)
if(NOT WEFT_SANITIZE)  # a sanitizer brings its own
  target_compile_definitions(last_words PRIVATE HAS_OWN_MALLOC)
endif()
weft_unit_test(last_words_test SOURCES last_words_test.cpp USES shell_test)
add_dependencies(last_words_test last_words)
