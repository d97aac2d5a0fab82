find_package(cereal REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# The tests that start processes also use a network.
set(runs_jobs TRUE)
if(CMAKE_CROSSCOMPILING OR NOT WEFT_WITH_LIBFABRIC)
  set(runs_jobs FALSE)
  message(NOTICE "Only the tests that are one process are built")
endif()

add_custom_target(exhaustive_programs)

# weft_test_program(NAME [EXHAUSTIVE] SOURCES file... [USES target...]) builds a GoogleTest program.
# An EXHAUSTIVE one is built only for `scripts/test --all`.
function(weft_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 test "EXHAUSTIVE" "" "SOURCES;USES")
  add_executable(${name} ${test_SOURCES})
  if(test_EXHAUSTIVE)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(exhaustive_programs ${name})
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${test_USES} GTest::gmock)
  # Optimising test code costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
endfunction()

# weft_unit_test(NAME SOURCES file... [USES target...]) also runs it, as one process.
function(weft_unit_test name)
  weft_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

function(add_parallel_run name program ranks filter environment exhaustive)
  add_test(NAME ${name} COMMAND ${PROJECT_BINARY_DIR}/bin/weft run -n ${ranks}
           $<TARGET_FILE:${program}> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks}
                       ENVIRONMENT "${environment}")
  if(exhaustive)
    set_tests_properties(${name} PROPERTIES LABELS exhaustive)
  endif()
endfunction()

# weft_parallel_test(PROGRAM RANKS n... [VARIANT name] [ENV VAR=value...] [FILTER pattern]
# [EXHAUSTIVE] [OWN_TRANSPORT] [USES_RDMA]) runs a program under `weft run` for each rank count.
# Unless it has its OWN_TRANSPORT, each run is repeated over Weft's TCP and libfabric's, and from 3
# ranks also on two nodes. Only `scripts/test --all` runs the EXHAUSTIVE ones, which include all but
# one repeat of each kind, and all on libfabric unless the program USES_RDMA.
function(weft_parallel_test program)
  cmake_parse_arguments(PARSE_ARGV 1 test "EXHAUSTIVE;OWN_TRANSPORT;USES_RDMA" "VARIANT;FILTER" "RANKS;ENV")
  if(NOT test_FILTER)
    set(test_FILTER "*")
  endif()
  set(tcp_environment WEFT_TRANSPORT=tcp)
  set(fabric_environment WEFT_TRANSPORT=fabric FI_PROVIDER=tcp)
  set(mixed_environment WEFT_NODES=0,1,1)
  set(tcp_is_extra ${test_EXHAUSTIVE})
  set(fabric_is_extra TRUE)
  if(test_USES_RDMA)
    set(fabric_is_extra ${test_EXHAUSTIVE})
  endif()
  set(mixed_is_extra ${test_EXHAUSTIVE})
  foreach(ranks IN LISTS test_RANKS)
    string(JOIN "." name ${program} ${test_VARIANT} ${ranks})
    add_parallel_run(${name} ${program} ${ranks} ${test_FILTER} "${test_ENV}" ${test_EXHAUSTIVE})
    foreach(kind IN ITEMS tcp fabric mixed)
      if(test_OWN_TRANSPORT OR (kind STREQUAL "mixed" AND ranks LESS 3))
        continue()
      endif()
      set(environment ${test_ENV} ${${kind}_environment})
      set(is_extra TRUE)
      if(ranks GREATER 1 AND NOT test_VARIANT)
        set(is_extra ${${kind}_is_extra})
        set(${kind}_is_extra TRUE)
      endif()
      add_parallel_run(${name}.${kind} ${program} ${ranks} ${test_FILTER} "${environment}"
                       ${is_extra})
    endforeach()
  endforeach()
endfunction()

set(triggered_environment WEFT_EXECUTOR=triggered WEFT_TRANSPORT=fabric FI_PROVIDER=sockets
    WEFT_SPIN=0 TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/sockets_provider.supp)

# weft_triggered_test takes the same arguments, and runs the program on the triggered executor.
function(weft_triggered_test program)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "VARIANT" "ENV")
  string(JOIN "." variant triggered ${test_VARIANT})
  weft_parallel_test(${program} ${test_UNPARSED_ARGUMENTS} VARIANT ${variant} OWN_TRANSPORT
                     ENV ${triggered_environment} ${test_ENV})
endfunction()

# weft_test_without_cross_memory(PROGRAM RANKS [argument...]) runs a test program where the kernel
# denies that.
function(weft_test_without_cross_memory program ranks)
  set(name ${program}.cross_memory_denied.${ranks})
  add_test(NAME ${name} COMMAND without_cross_memory ${PROJECT_BINARY_DIR}/bin/weft run -n ${ranks}
           $<TARGET_FILE:${program}> --gtest_brief=1 ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks})
endfunction()

# weft_jobs_test(PROGRAM NAME FILTER SETTINGS LABEL) runs a program whose tests start jobs, which get
# those settings.
function(weft_jobs_test program name filter settings label)
  add_test(NAME ${program}.${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${program}.${name} PROPERTIES TIMEOUT 900 PROCESSORS 4 LABELS "${label}"
                       ENVIRONMENT "JOB_SETTINGS=FI_TCP_IFACE=lo ${settings}")
endfunction()

# expect_ending(NAME STATUS TEXT COMMAND...) checks a command's exit status and output.
function(expect_ending name status text)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${ARGN}" -DSTATUS=${status}
           "-DTEXT=${text}" -P ${PROJECT_SOURCE_DIR}/tests/support/expect_ending.cmake)
endfunction()

# weft_provider_matching_test(PROGRAM [SAMPLE provider.layout...]) runs a test program on 3 ranks
# with provider matching, in each layout on tcp and on sockets. All but the sample are EXHAUSTIVE.
function(weft_provider_matching_test program)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SAMPLE")
  # That provider works in a thread of its own, which a spinning rank keeps from its core.
  set(sockets_environment WEFT_SPIN=0)
  foreach(provider IN ITEMS tcp sockets)
    foreach(layout IN ITEMS source_in_data wide_tag wide_communicator)
      set(extra EXHAUSTIVE)
      if("${provider}.${layout}" IN_LIST test_SAMPLE)
        set(extra)
      endif()
      weft_parallel_test(${program} RANKS 3 VARIANT matched.${provider}.${layout} OWN_TRANSPORT
                         ${extra} ENV WEFT_MATCHING=provider WEFT_MATCH_LAYOUT=${layout}
                         FI_PROVIDER=${provider} ${${provider}_environment})
    endforeach()
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(base)
add_subdirectory(data)
add_subdirectory(process)
add_subdirectory(plan)
add_subdirectory(rma)
add_subdirectory(p2p)
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(audit)
endif()
if(NOT runs_jobs)
  return()
endif()
add_subdirectory(transport)
add_subdirectory(engine)
add_subdirectory(comm)
add_subdirectory(api)
add_subdirectory(mpi)
add_subdirectory(io)
add_subdirectory(cli)
add_subdirectory(watchdog)
add_subdirectory(recovery)
add_subdirectory(stress)
add_subdirectory(fuzz)
add_subdirectory(project)
