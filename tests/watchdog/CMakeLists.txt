foreach(program IN ITEMS endings famine faults losses)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE weft Threads::Threads)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

weft_unit_test(diagnosis_test SOURCES diagnosis_test.cpp USES weft_watchdog)

weft_test_program(ring SOURCES ring.cpp USES weft_watchdog)
weft_test_program(watchdog_test
  SOURCES endings_test.cpp jobs.cpp losses_test.cpp time_limits_test.cpp
          reports_test.cpp sites_test.cpp surroundings_test.cpp keep_alive_test.cpp
  USES shell_test weft_watchdog GTest::gtest_main)
add_dependencies(watchdog_test endings famine faults losses ring stress without_cross_memory)

# The jobs that it starts get these settings.
function(add_watchdog_run name filter settings label)
  add_test(NAME watchdog_test.${name} COMMAND watchdog_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(watchdog_test.${name} PROPERTIES TIMEOUT 600 PROCESSORS 4 LABELS "${label}"
                       ENVIRONMENT "JOB_SETTINGS=FI_TCP_IFACE=lo ${settings}")
endfunction()

set(slowest Reports.AStallNames*:Losses.SurvivorsThatWait*:Losses.ARankMayDie*)
string(APPEND slowest :Credit.TheReserve*:Hosts.*:Containers.*
       :Endings.ARankThatExitsTooSoon*:Endings.TheWatchdogEnds*)
add_watchdog_run(shm -${slowest}:Suspension.* "" "")
add_watchdog_run(suspension Suspension.* "" "")
set_tests_properties(watchdog_test.suspension PROPERTIES PROCESSORS 1)  # its ranks sleep
add_watchdog_run(shm.slowest ${slowest} "" exhaustive)
add_watchdog_run(tcp.sample Reports.OneRank*:Losses.ByDefault* WEFT_TRANSPORT=tcp "")
add_watchdog_run(tcp -Hosts.*:Credit.*:Containers.* WEFT_TRANSPORT=tcp exhaustive)
add_watchdog_run(fabric Reports.*:Losses.*:Endings.* "WEFT_TRANSPORT=fabric FI_PROVIDER=tcp" exhaustive)
add_watchdog_run(mixed Reports.*:Losses.* WEFT_NODES=0,1,1 exhaustive)
add_watchdog_run(matched Reports.*:Losses.*:Endings.*:Credit.ItIs* WEFT_MATCHING=provider exhaustive)
add_watchdog_run(threads Reports.*:Losses.*:Endings.* WEFT_EXECUTOR=threads exhaustive)
add_watchdog_run(inline Reports.*:Endings.* WEFT_EXECUTOR=inline exhaustive)
list(JOIN triggered_environment " " triggered)
add_watchdog_run(triggered Reports.*:Losses.ByDefault*:Losses.TheRanks* "${triggered}" exhaustive)
