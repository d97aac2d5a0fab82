weft_test_program(remote_run_test SOURCES remote_run_test.cpp USES weft_core_main)
weft_parallel_test(remote_run_test RANKS 1 3)
weft_parallel_test(remote_run_test RANKS 2 5 8 EXHAUSTIVE)
weft_parallel_test(remote_run_test RANKS 70 FILTER *Repeats* OWN_TRANSPORT EXHAUSTIVE)
weft_parallel_test(remote_run_test RANKS 4 VARIANT two_copies OWN_TRANSPORT
                   ENV WEFT_SINGLE_COPY=never WEFT_SPIN=0)
weft_parallel_test(remote_run_test RANKS 2 VARIANT sockets OWN_TRANSPORT EXHAUSTIVE
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0)

add_test(NAME remote_run_test.cross_memory_denied.2
         COMMAND without_cross_memory ${PROJECT_BINARY_DIR}/bin/weft run -n 2
                 $<TARGET_FILE:remote_run_test> --gtest_brief=1)
set_tests_properties(remote_run_test.cross_memory_denied.2 PROPERTIES TIMEOUT 300 PROCESSORS 2)
