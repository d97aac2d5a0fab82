foreach(program IN ITEMS endings famine faults losses)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE weft Threads::Threads)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

weft_unit_test(diagnosis_test SOURCES diagnosis_test.cpp USES weft_watchdog)

weft_test_program(ring SOURCES ring.cpp USES weft_watchdog)
weft_test_program(watchdog_test
  SOURCES endings_test.cpp losses_test.cpp time_limits_test.cpp
          reports_test.cpp sites_test.cpp surroundings_test.cpp keep_alive_test.cpp
  USES shell_test weft_watchdog GTest::gtest_main)
add_dependencies(watchdog_test endings famine faults losses ring stress without_cross_memory)

set(slowest Reports.AStallNames*:Losses.SurvivorsThatWait*:Losses.ARankMayDie*)
string(APPEND slowest :Credit.TheReserve*:Hosts.*:Containers.*
       :Endings.ARankThatExitsTooSoon*:Endings.TheWatchdogEnds*)
weft_jobs_test(watchdog_test shm -${slowest}:Suspension.* "" "")
weft_jobs_test(watchdog_test suspension Suspension.* "" "")
set_tests_properties(watchdog_test.suspension PROPERTIES PROCESSORS 1)  # its ranks sleep
weft_jobs_test(watchdog_test shm.slowest ${slowest} "" exhaustive)
weft_jobs_test(watchdog_test tcp.sample Reports.OneRank*:Losses.ByDefault* WEFT_TRANSPORT=tcp "")
weft_jobs_test(watchdog_test tcp -Hosts.*:Credit.*:Containers.* WEFT_TRANSPORT=tcp exhaustive)
weft_jobs_test(watchdog_test fabric Reports.*:Losses.*:Endings.* "WEFT_TRANSPORT=fabric FI_PROVIDER=tcp" exhaustive)
weft_jobs_test(watchdog_test mixed Reports.*:Losses.* WEFT_NODES=0,1,1 exhaustive)
weft_jobs_test(watchdog_test matched Reports.*:Losses.*:Endings.*:Credit.ItIs* WEFT_MATCHING=provider exhaustive)
weft_jobs_test(watchdog_test threads Reports.*:Losses.*:Endings.* WEFT_EXECUTOR=threads exhaustive)
weft_jobs_test(watchdog_test inline Reports.*:Endings.* WEFT_EXECUTOR=inline exhaustive)
list(JOIN triggered_environment " " triggered)
weft_jobs_test(watchdog_test triggered Reports.*:Losses.ByDefault*:Losses.TheRanks* "${triggered}" exhaustive)
