weft_test_program(remote_steps_test SOURCES remote_steps_test.cpp USES weft_core_main)
weft_parallel_test(remote_steps_test RANKS 1 3 USES_RDMA)
weft_parallel_test(remote_steps_test RANKS 2 5 8 EXHAUSTIVE)
weft_parallel_test(remote_steps_test RANKS 70 FILTER *Repeats* OWN_TRANSPORT EXHAUSTIVE)
weft_parallel_test(remote_steps_test RANKS 4 VARIANT two_copies OWN_TRANSPORT
                   ENV WEFT_SINGLE_COPY=never WEFT_SPIN=0)
weft_parallel_test(remote_steps_test RANKS 3 VARIANT threads
                   ENV WEFT_EXECUTOR=threads WEFT_ENGINE_THREADS=2 WEFT_CONTEXTS=2)
weft_parallel_test(remote_steps_test RANKS 2 VARIANT sockets OWN_TRANSPORT EXHAUSTIVE
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0)

weft_test_without_cross_memory(remote_steps_test 2)

weft_test_program(pool_test SOURCES pool_collectives_test.cpp pool_messages_test.cpp
                  USES weft_core_main)
# These fill and compare many buffers.
target_compile_options(pool_test PRIVATE -O1)
weft_parallel_test(pool_test RANKS 2 3)
weft_parallel_test(pool_test RANKS 6 VARIANT reproducible OWN_TRANSPORT ENV WEFT_REPRODUCIBLE=1)
weft_parallel_test(pool_test RANKS 3 VARIANT threads OWN_TRANSPORT
                   ENV WEFT_EXECUTOR=threads WEFT_ENGINE_THREADS=2 WEFT_CONTEXTS=2)
weft_parallel_test(pool_test RANKS 1 4 5 8 EXHAUSTIVE)
weft_parallel_test(pool_test RANKS 3 VARIANT inline OWN_TRANSPORT EXHAUSTIVE
                   ENV WEFT_EXECUTOR=inline WEFT_SPIN=0)
weft_parallel_test(pool_test RANKS 3 VARIANT no_bank OWN_TRANSPORT EXHAUSTIVE ENV WEFT_BANKS=0)
weft_test_without_cross_memory(pool_test 2)
# Each setting pins its timed choice, and the log shows what was taken.
foreach(pinned IN ITEMS "get;prefetching" "cooperative;memcpy" "put;streaming")
  list(GET pinned 0 scheme)
  list(GET pinned 1 loop)
  set(shares "RENDEZVOUS: ${scheme} 100%\nweft: rank 0's long transfers by WEFT_COPY: ${loop} 100%")
  expect_ending(pool_test.pinned.${scheme} 0 "${shares}"
    ${CMAKE_COMMAND} -E env WEFT_LOG=info WEFT_RENDEZVOUS=${scheme} WEFT_COPY=${loop}
    ${PROJECT_BINARY_DIR}/bin/weft run -n 2 $<TARGET_FILE:pool_test> --gtest_filter=*Truncation*)
endforeach()
# Every collective of the C++ API, in every form.
weft_parallel_test(api_collectives_test RANKS 3 VARIANT some_in_pool OWN_TRANSPORT
                   ENV POOL=some TRIALS=brief)
weft_parallel_test(api_collectives_test RANKS 2 5 VARIANT pool EXHAUSTIVE ENV POOL=all)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
weft_unit_test(engine_parts_test SOURCES cores_test.cpp admission_test.cpp
               USES weft_coll PkgConfig::hwloc)

weft_test_program(engine_test
  SOURCES background_test.cpp callbacks_test.cpp fairness_test.cpp float_modes_test.cpp
  USES weft_parallel_main)
target_include_directories(engine_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
weft_parallel_test(engine_test RANKS 1 3)
weft_parallel_test(engine_test RANKS 2 6 EXHAUSTIVE)
weft_parallel_test(engine_test RANKS 3 VARIANT threads
                   ENV WEFT_EXECUTOR=threads WEFT_ENGINE_THREADS=3 WEFT_CONTEXTS=2)
set(least WEFT_QUEUE_CREDITS=0 WEFT_STAGING=0 WEFT_REGISTRATIONS=0 WEFT_CREDIT=64k
    WEFT_BANK_BUFFERS=1 WEFT_BUFFER_SIZE=4k WEFT_FRAGMENT_SIZE=64k)
weft_parallel_test(engine_test RANKS 3 VARIANT least ENV ${least})
weft_parallel_test(engine_test RANKS 3 VARIANT least_on_nodes OWN_TRANSPORT
                   ENV ${least} WEFT_NODES=0,1,1)
weft_parallel_test(engine_test RANKS 4 VARIANT scarce
                   ENV WEFT_QUEUE_CREDITS=16 WEFT_BANKS=0 WEFT_FRAGMENT_SIZE=64k)
weft_parallel_test(engine_test RANKS 2 VARIANT inline ENV WEFT_EXECUTOR=inline FILTER Callbacks.*)

add_executable(engine_endings endings.cpp)
target_link_libraries(engine_endings PRIVATE weft)
function(expect_promise promise status text)
  set(command ${PROJECT_BINARY_DIR}/bin/weft run -n 3 $<TARGET_FILE:engine_endings> ${promise})
  expect_ending(engine.${promise} ${status} "${text}" ${command})
  expect_ending(engine.${promise}.tcp ${status} "${text}" env WEFT_TRANSPORT=tcp ${command})
  expect_ending(engine.${promise}.fabric ${status} "${text}" env WEFT_TRANSPORT=fabric
                FI_PROVIDER=tcp ${command})
endfunction()
expect_promise(operators 0 "at home")
expect_promise(blocking 0 "no thread")
expect_promise(callbacks_left 0 "the sum is 3")
expect_promise(exit 6 "rank 0")
expect_promise(callback_throws 1 "weft::ibarrier threw, so the job is aborted: out of luck")

# The triggered executor, on the one provider that has deferred work in software.
weft_test_program(triggered_test SOURCES triggered_test.cpp USES weft_parallel_main)
weft_triggered_test(triggered_test RANKS 4)
weft_triggered_test(triggered_test RANKS 2 3 7 EXHAUSTIVE)
weft_triggered_test(triggered_test RANKS 3 VARIANT reproducible FILTER *Reals* ENV WEFT_REPRODUCIBLE=1)
weft_triggered_test(engine_test RANKS 3 EXHAUSTIVE)

add_executable(triggered_endings triggered_endings.cpp)
target_link_libraries(triggered_endings PRIVATE weft)
target_include_directories(triggered_endings PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
function(expect_triggered name ending status text)
  expect_ending(triggered.${name} ${status} "${text}" env ${triggered_environment} ${ARGN}
                ${PROJECT_BINARY_DIR}/bin/weft run -n 2 $<TARGET_FILE:triggered_endings> ${ending})
endfunction()
expect_triggered(failed_operation overflow 0 "truncated, and the card is shut" WEFT_CHECKS=off)
expect_triggered(queued queued 0 "finalised")
expect_triggered(queued_alone queued_alone 35 "collective 1 on MPI_COMM_WORLD does not match")
expect_triggered(other_kinds scan 0 "does not run scan, so it goes to the engine threads" WEFT_LOG=info)
expect_triggered(not_by_default "" 0 "executor inline and threads" WEFT_EXECUTOR=auto WEFT_LOG=info)
expect_triggered(wrong_provider "" 15 "(127.0.0.1) has no deferred work" FI_PROVIDER=tcp)
expect_triggered(no_network "" 15 "needs libfabric" WEFT_TRANSPORT=shm)
