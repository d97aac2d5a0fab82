weft_unit_test(agreement_test SOURCES agreement_test.cpp USES weft_consensus)

foreach(program IN ITEMS attrition recovering sessions spawning store_job)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE weft)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                                ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

weft_test_program(recovery_test SOURCES recovery_test.cpp spawning_test.cpp store_test.cpp
                  USES shell_test weft_base GTest::gtest_main)
add_dependencies(recovery_test attrition healing recovering sessions spawning store_job)

weft_jobs_test(recovery_test shm * "" "")
weft_jobs_test(recovery_test tcp * WEFT_TRANSPORT=tcp "")
weft_jobs_test(recovery_test mixed Recovery.* WEFT_NODES=0,1,1 exhaustive)
weft_jobs_test(recovery_test fabric Recovery.* "WEFT_TRANSPORT=fabric FI_PROVIDER=tcp" exhaustive)
weft_jobs_test(recovery_test threads * WEFT_EXECUTOR=threads exhaustive)

function(add_attrition name first last label)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${first} ${last})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 PROCESSORS 4 LABELS "${label}")
endfunction()

add_attrition(attrition 1 24 "")
add_attrition(attrition.more 25 1000 exhaustive)
