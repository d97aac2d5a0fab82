weft_unit_test(plan_test
  SOURCES builder_test.cpp collectives_test.cpp hierarchy_test.cpp lowering_test.cpp
          policy_test.cpp remote_steps_test.cpp selection_test.cpp simulator_test.cpp verifier_test.cpp
  USES weft_simulator weft_verifier)
# These use the same short names as the others.
set_source_files_properties(lowering_test.cpp selection_test.cpp verifier_test.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

weft_unit_test(manual_test SOURCES manual_test.cpp USES weft_plan)
target_compile_definitions(manual_test PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/algorithms.md")

if(NOT runs_jobs)
  return()
endif()
add_test(NAME verify COMMAND ${PROJECT_BINARY_DIR}/bin/weft verify --ranks 1-6,9,13)
add_test(NAME verify.full COMMAND ${PROJECT_BINARY_DIR}/bin/weft verify --ranks 1-32)
add_test(NAME verify.chains
  COMMAND ${PROJECT_BINARY_DIR}/bin/weft verify --executor triggered --ranks 1-3,5)
add_test(NAME verify.chains.full
  COMMAND ${PROJECT_BINARY_DIR}/bin/weft verify --executor triggered --ranks 1-20,64,65)
set_tests_properties(verify.full verify.chains.full PROPERTIES LABELS exhaustive)

weft_unit_test(tune_test SOURCES tune_test.cpp USES shell_test)
add_dependencies(tune_test api_collectives_test)
set_tests_properties(tune_test PROPERTIES RUN_SERIAL TRUE)
