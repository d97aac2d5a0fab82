add_executable(rank_program rank_program.cpp)
target_link_libraries(rank_program PRIVATE weft_process)

add_library(shell_test STATIC jobs.cpp shell.cpp)
target_include_directories(shell_test PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(shell_test PUBLIC GTest::gmock PRIVATE fmt::fmt)
target_compile_options(shell_test PRIVATE -O0)
target_compile_definitions(shell_test PRIVATE BUILD_DIR="${PROJECT_BINARY_DIR}"
                                      PUBLIC SANITIZERS="${WEFT_SANITIZE}")
add_dependencies(shell_test rank_program weft_command weftcc weftc++ weftfort weft-mpicxx
                 weft-mpiexec weft_fortran)

weft_unit_test(cli_test
  SOURCES command_test.cpp ending_test.cpp join_test.cpp launch_parts_test.cpp mpiexec_test.cpp
          network_test.cpp redirect_test.cpp selection_test.cpp streams_test.cpp verify_test.cpp
  USES shell_test weft_cli)
add_dependencies(cli_test api_collectives_test comm_test without_cross_memory)

add_executable(traced_program traced_program.cpp)
target_link_libraries(traced_program PRIVATE weft Threads::Threads)
target_include_directories(traced_program PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)

weft_unit_test(bench_and_trace_test SOURCES bench_test.cpp trace_test.cpp USES shell_test weft_bench)
add_dependencies(bench_and_trace_test traced_program)
