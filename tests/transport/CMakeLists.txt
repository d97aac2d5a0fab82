weft_unit_test(fabric_test
  SOURCES choice_test.cpp device_test.cpp fabric_test.cpp inbox_test.cpp match_layout_test.cpp
          match_window_test.cpp probe_test.cpp tagged_test.cpp
  USES weft_transport rapidcheck)
add_test(NAME fabric_test.sockets COMMAND fabric_test --gtest_brief=1 --gtest_filter=*Loopback.*)
set_tests_properties(fabric_test.sockets PROPERTIES TIMEOUT 300 ENVIRONMENT FI_PROVIDER=sockets)

weft_unit_test(tcp_test SOURCES framing_test.cpp tcp_test.cpp USES weft_transport)

add_executable(bad_buffers bad_buffers.cpp)
target_link_libraries(bad_buffers PRIVATE weft)
target_include_directories(bad_buffers PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
function(expect_bad_buffer use flaw kib status text)
  expect_ending(bad_buffer.${use}.${flaw}.${kib} ${status} "${text}" env WEFT_NODES=0,1
                FI_PROVIDER=tcp ${ARGN} ${PROJECT_BINARY_DIR}/bin/weft run -n 2
                $<TARGET_FILE:bad_buffers> ${use} ${flaw} ${kib})
endfunction()
expect_bad_buffer(send unmapped 1024 139 "is not mapped from byte 524288")
expect_bad_buffer(send guarded 1024 1 "is not readable from byte 524288")
expect_bad_buffer(send unmapped 32 139 "rank 0 was killed by signal 11")
expect_bad_buffer(receive read_only 1024 139 "is not writable from byte 524288")
expect_bad_buffer(in_flight unmapped 1024 1 "is not mapped from byte 524288")
expect_bad_buffer(unreceived unmapped 1024 1 "is not mapped from byte 524288")
expect_bad_buffer(bcast unmapped 1024 139 "is not mapped from byte")
expect_bad_buffer(bcast unmapped 2048 1 "is not mapped from byte 1048576" ${triggered_environment})
expect_bad_buffer(get unmapped 1024 139 "is not mapped from byte 524288")
expect_bad_buffer(get_from unmapped 1024 1 "is not mapped from byte 524288")
expect_bad_buffer(put_into unmapped 1024 "1|139" "mapped")
expect_bad_buffer(idle_window unmapped 1024 0 "finalised")

# On Weft's own TCP the processor meets every fault, as it does in shared memory.
foreach(case IN ITEMS send.unmapped send.guarded receive.read_only bcast.unmapped get.unmapped
                      get_from.unmapped put_into.unmapped)
  string(REPLACE "." ";" words ${case})
  expect_ending(bad_buffer.tcp.${case} 139 "rank 0 was killed by signal 11" env WEFT_NODES=0,1
                ${PROJECT_BINARY_DIR}/bin/weft run -n 2 $<TARGET_FILE:bad_buffers> ${words} 1024)
endforeach()

# With no slot or few, a thread queues a chain's operations as their triggers fire.
weft_triggered_test(triggered_test RANKS 3 VARIANT no_slots FILTER *Reals* ENV WEFT_QUEUE_CREDITS=0)
weft_triggered_test(engine_test RANKS 3 VARIANT few_slots EXHAUSTIVE ENV WEFT_QUEUE_CREDITS=3)
