add_executable(stress hazards.cpp main.cpp player.cpp steps.cpp upheavals.cpp)
target_link_libraries(stress PRIVATE weft Threads::Threads)
target_include_directories(stress PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                          ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_compile_options(stress PRIVATE -O1)

add_test(NAME stress COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 1 6)
add_test(NAME stress.more COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 7 12)
# Here an allocation fails inside a nonblocking collective, and its rank next waits for another.
add_test(NAME stress.354 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 354 354)
set_tests_properties(stress stress.more stress.354 PROPERTIES TIMEOUT 600 PROCESSORS 4)
set_tests_properties(stress.more PROPERTIES LABELS exhaustive)
# A sanitizer has operator new to itself.
if(NOT WEFT_SANITIZE)
  add_test(NAME stress.sweep COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} 2 2 sweep)
  set_tests_properties(stress.sweep PROPERTIES LABELS exhaustive TIMEOUT 1200 PROCESSORS 4)
endif()

weft_test_program(limits_test SOURCES limits_test.cpp USES weft_parallel_main)
weft_parallel_test(limits_test RANKS 2 VARIANT scale FILTER Scale.* EXHAUSTIVE ENV FI_TCP_IFACE=lo)
weft_parallel_test(limits_test RANKS 2 VARIANT floods FILTER Floods.* ENV FI_TCP_IFACE=lo)
