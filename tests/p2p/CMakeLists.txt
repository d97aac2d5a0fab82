weft_unit_test(p2p_test
               SOURCES admission_test.cpp burst_test.cpp endpoint_test.cpp matcher_test.cpp
                       message_layer_test.cpp protocols_test.cpp turns_test.cpp
               USES weft_simulated_network rapidcheck)
