weft_unit_test(message_test
               SOURCES admission_test.cpp endpoint_test.cpp matcher_test.cpp protocols_test.cpp
                       route_chooser_test.cpp turns_test.cpp
               USES weft_simulated_network rapidcheck)
