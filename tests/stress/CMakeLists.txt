add_executable(stress hazards.cpp main.cpp player.cpp steps.cpp upheavals.cpp)
target_link_libraries(stress PRIVATE weft Threads::Threads)
target_include_directories(stress PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                          ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_compile_options(stress PRIVATE -O1)
# Apart, so that its operator delete is not inlined beside calls of the usual operator new.
set_source_files_properties(hazards.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_test(NAME stress COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 1 6)
add_test(NAME stress.more COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 7 12)
# Here an allocation fails inside a nonblocking collective, and its rank next waits for another.
add_test(NAME stress.354 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 354 354)
set_tests_properties(stress stress.more stress.354 PROPERTIES TIMEOUT 600 PROCESSORS 4)
set_tests_properties(stress.more PROPERTIES LABELS exhaustive)

weft_test_program(limits_test SOURCES limits_test.cpp USES weft_parallel_main)
weft_parallel_test(limits_test RANKS 2 VARIANT scale FILTER Scale.* EXHAUSTIVE ENV FI_TCP_IFACE=lo)
weft_parallel_test(limits_test RANKS 2 VARIANT floods FILTER Floods.* ENV FI_TCP_IFACE=lo)
