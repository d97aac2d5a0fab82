set(file_tests calls_test.cpp errors_test.cpp random_views_test.cpp storage_faults.cpp)
weft_test_program(file_test SOURCES ${file_tests} api_test.cpp USES weft_parallel_main)
weft_parallel_test(file_test RANKS 1 2 4)
weft_parallel_test(file_test RANKS 3 5 6 7 VARIANT views OWN_TRANSPORT FILTER RandomViews.* ENV TRIALS=20)
weft_parallel_test(file_test RANKS 2 3 5 7 VARIANT long EXHAUSTIVE FILTER RandomViews.* ENV TRIALS=200)
weft_parallel_test(file_test RANKS 3 VARIANT threads EXHAUSTIVE
                   ENV WEFT_EXECUTOR=threads WEFT_CONTEXTS=2 WEFT_SPIN=0 WEFT_CREDIT=64k)

add_test(NAME file_test.small_disks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/small_disks.sh
         ${PROJECT_BINARY_DIR}/bin/weft run -n 3 $<TARGET_FILE:file_test> --gtest_filter=SmallDisks.*)
set_tests_properties(file_test.small_disks PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)

weft_test_program(file_standard_abi_test EXHAUSTIVE
  SOURCES ${file_tests} ../support/absence.cpp ../support/parallel_main.cpp
  USES weft_mpi_abi weft_rank_runner)
weft_parallel_test(file_standard_abi_test RANKS 3 OWN_TRANSPORT EXHAUSTIVE)

weft_test_program(file_large_test EXHAUSTIVE SOURCES large_test.cpp storage_faults.cpp
                  USES weft_parallel_main)
target_compile_options(file_large_test PRIVATE -O1)
weft_parallel_test(file_large_test RANKS 2 OWN_TRANSPORT EXHAUSTIVE)

# Three ranks stop after 100 steps, and two go on to what one reaches with no stop.
set(run "${PROJECT_BINARY_DIR}/bin/weft run -n")
set(example $<TARGET_FILE:checkpoint>)
add_test(NAME api_example.checkpoint COMMAND sh -ec "cd \$(mktemp -d); trap 'rm -r \$PWD' EXIT
  ${run} 3 ${example} resumed 100
  ${run} 2 ${example} resumed 200 | grep 'steps 100 to 200 on 2 ranks'
  ${run} 1 ${example} whole 200
  cmp resumed whole")
set_tests_properties(api_example.checkpoint PROPERTIES TIMEOUT 300)
