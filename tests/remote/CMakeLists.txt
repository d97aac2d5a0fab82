weft_unit_test(remote_packets_test SOURCES packets_test.cpp USES weft_simulated_network)

weft_test_program(remote_test SOURCES access_test.cpp USES weft_core_main)
weft_parallel_test(remote_test RANKS 1 3)
weft_parallel_test(remote_test RANKS 2 5 EXHAUSTIVE)
weft_parallel_test(remote_test RANKS 3 VARIANT two_copies OWN_TRANSPORT
                   ENV WEFT_SINGLE_COPY=never WEFT_SPIN=0)
weft_parallel_test(remote_test RANKS 2 VARIANT sockets OWN_TRANSPORT
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0)

add_test(NAME remote_test.cross_memory_denied.2
         COMMAND without_cross_memory ${PROJECT_BINARY_DIR}/bin/weft run -n 2
                 $<TARGET_FILE:remote_test> --gtest_brief=1)
set_tests_properties(remote_test.cross_memory_denied.2 PROPERTIES TIMEOUT 300 PROCESSORS 2)
