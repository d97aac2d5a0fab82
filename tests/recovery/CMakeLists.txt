weft_unit_test(agreement_test SOURCES agreement_test.cpp USES weft_consensus)

foreach(program IN ITEMS attrition recovering sessions spawning)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE weft)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                                ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

weft_test_program(recovery_test SOURCES recovery_test.cpp spawning_test.cpp ../watchdog/jobs.cpp
                  USES shell_test weft_base GTest::gtest_main)
add_dependencies(recovery_test attrition healing recovering sessions spawning)

# The jobs that it starts get these settings.
function(add_recovery_run name filter settings label)
  add_test(NAME recovery_test.${name} COMMAND recovery_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(recovery_test.${name} PROPERTIES TIMEOUT 900 PROCESSORS 4 LABELS "${label}"
                       ENVIRONMENT "JOB_SETTINGS=FI_TCP_IFACE=lo ${settings}")
endfunction()

add_recovery_run(shm * "" "")
add_recovery_run(tcp * WEFT_TRANSPORT=tcp "")
add_recovery_run(mixed Recovery.* WEFT_NODES=0,1,1 exhaustive)
add_recovery_run(fabric Recovery.* "WEFT_TRANSPORT=fabric FI_PROVIDER=tcp" exhaustive)
add_recovery_run(threads * WEFT_EXECUTOR=threads exhaustive)

function(add_attrition name first last label)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${first} ${last})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 PROCESSORS 4 LABELS "${label}")
endfunction()

add_attrition(attrition 1 24 "")
add_attrition(attrition.more 25 1000 exhaustive)
