weft_unit_test(plan_test
  SOURCES builder_test.cpp collectives_test.cpp selection_test.cpp verifier_test.cpp
  USES weft_verifier)
set_target_properties(plan_test PROPERTIES UNITY_BUILD OFF)
