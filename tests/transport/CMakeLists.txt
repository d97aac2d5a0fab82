weft_unit_test(fabric_test
  SOURCES choice_test.cpp fabric_test.cpp inbox_test.cpp match_layout_test.cpp match_window_test.cpp
          tagged_test.cpp
  USES weft_transport rapidcheck)
add_test(NAME fabric_test.sockets COMMAND fabric_test --gtest_brief=1 --gtest_filter=*Loopback.*)
set_tests_properties(fabric_test.sockets PROPERTIES TIMEOUT 300 ENVIRONMENT FI_PROVIDER=sockets)
