weft_unit_test(api_float16_test SOURCES float16_test.cpp USES weft_base)

# Every collective against a sequential reference.
weft_test_program(api_collectives_test
  SOURCES fans_test.cpp movement_test.cpp reduction_test.cpp trial.cpp
  USES weft_parallel_main)
# For the thresholds.
target_include_directories(api_collectives_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
# These fill and compare gigabytes.
target_compile_options(api_collectives_test PRIVATE -O1)
weft_parallel_test(api_collectives_test RANKS 1 2 3 7)
weft_parallel_test(api_collectives_test RANKS 4 5 6 8 9 EXHAUSTIVE)
weft_parallel_test(api_collectives_test RANKS 2 VARIANT threads ENV WEFT_EXECUTOR=threads)
weft_parallel_test(api_collectives_test RANKS 5 VARIANT threads EXHAUSTIVE
                   ENV WEFT_EXECUTOR=threads WEFT_ENGINE_THREADS=2)
weft_parallel_test(api_collectives_test RANKS 3 VARIANT matched OWN_TRANSPORT EXHAUSTIVE
                   ENV WEFT_MATCHING=provider FI_PROVIDER=tcp)
foreach(choice IN ITEMS always never)
  set(variant VARIANT single_copy_${choice} ENV WEFT_SINGLE_COPY=${choice})
  weft_parallel_test(api_collectives_test RANKS 3 ${variant})
  weft_parallel_test(api_collectives_test RANKS 2 5 8 ${variant} EXHAUSTIVE)
endforeach()
# Forced hierarchies on uneven nodes and sockets, through few and short buffers.
set(by_leaders barrier bcast reduce allgather gather scatter reduce_scatter_block)
list(TRANSFORM by_leaders APPEND =hierarchical)
list(JOIN by_leaders , by_leaders)
set(levels WEFT_SOCKETS=0,0,1,1 WEFT_BANK_BUFFERS=2 WEFT_BUFFER_SIZE=20000)
weft_parallel_test(api_collectives_test RANKS 6 VARIANT levels OWN_TRANSPORT
                   FILTER Api.B*:*.Reduce:*.Allreduce:*.ReduceScatter:*Movement.*ather/*:*.Scatter/Equal
                   ENV ${levels} WEFT_NODES=0,1,1,1,1,0 WEFT_FRAGMENTS_IN_FLIGHT=3
                       WEFT_ALGORITHM=${by_leaders},allreduce=hierarchical)
weft_parallel_test(api_collectives_test RANKS 8 VARIANT shares OWN_TRANSPORT EXHAUSTIVE
                   ENV ${levels} WEFT_NODES=0,0,0,0,0,1,1,1 WEFT_FRAGMENT_SIZE=5000 WEFT_BANKS=0
                       WEFT_ALGORITHM=${by_leaders},allreduce=hierarchical_shares)
# On the card: with all of its queue, with one fragment at a time, and as the leaders' level.
weft_triggered_test(api_collectives_test RANKS 3 VARIANT brief ENV TRIALS=brief)
weft_triggered_test(api_collectives_test RANKS 1 2 3 4 5 6 7 EXHAUSTIVE)
weft_triggered_test(api_collectives_test RANKS 1 2 3 4 5 6 7 VARIANT one_fragment EXHAUSTIVE
                    ENV WEFT_QUEUE_CREDITS=0)
weft_triggered_test(api_collectives_test RANKS 5 VARIANT levels EXHAUSTIVE
                    FILTER Api.B*:*.Allreduce:*Movement.Allgather/Equal
                    ENV WEFT_TRANSPORT=auto WEFT_NODES=0,0,1,1,2 WEFT_BANK_BUFFERS=2
                        WEFT_ALGORITHM=${by_leaders},allreduce=hierarchical)

weft_test_program(api_algorithms_test SOURCES algorithms_test.cpp
  USES shell_test weft_plan GTest::gtest_main)
add_dependencies(api_algorithms_test api_collectives_test)
add_test(NAME api_algorithms_test COMMAND api_algorithms_test --gtest_filter=-*Throughout*)
add_test(NAME api_algorithms_test.full COMMAND api_algorithms_test --gtest_filter=*Throughout*)
set_tests_properties(api_algorithms_test api_algorithms_test.full PROPERTIES TIMEOUT 600 PROCESSORS 5)
set_tests_properties(api_algorithms_test.full PROPERTIES LABELS exhaustive)

foreach(algorithm IN ITEMS onesided bruck_remote)
  set(forced FILTER Movement.Alltoall/Equal ENV WEFT_ALGORITHM=alltoall=${algorithm})
  weft_parallel_test(api_collectives_test RANKS 3 VARIANT ${algorithm} ${forced})
  weft_parallel_test(api_collectives_test RANKS 5 VARIANT ${algorithm}_two_copies OWN_TRANSPORT
                     EXHAUSTIVE ${forced} WEFT_SINGLE_COPY=never WEFT_FRAGMENT_SIZE=20000)
endforeach()

weft_test_program(api_test
  SOURCES buffers_test.cpp changing_counts_test.cpp communicators_test.cpp errors_test.cpp
          messages_test.cpp mpi_test.cpp operators_test.cpp outstanding_test.cpp
          own_collective_test.cpp
  USES weft_parallel_main)
weft_parallel_test(api_test RANKS 1 2 3 4 7)
weft_parallel_test(api_test RANKS 5 6 8 9 EXHAUSTIVE)
# Calls in flight together, which must take turns in a bank of one buffer.
weft_parallel_test(api_test RANKS 5 VARIANT levels OWN_TRANSPORT
                   ENV WEFT_NODES=0,1 WEFT_SOCKETS=0,0,1 WEFT_BANK_BUFFERS=1
                       WEFT_ALGORITHM=${by_leaders},allreduce=hierarchical)
weft_parallel_test(api_test RANKS 3 VARIANT threads ENV WEFT_EXECUTOR=threads)
weft_parallel_test(api_test RANKS 3 VARIANT inline ENV WEFT_EXECUTOR=inline)
weft_parallel_test(api_test RANKS 3 VARIANT contexts ENV WEFT_CONTEXTS=3)
weft_parallel_test(api_test RANKS 3 VARIANT scalable OWN_TRANSPORT EXHAUSTIVE
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0 WEFT_CONTEXTS=3)
weft_provider_matching_test(api_test)
weft_triggered_test(api_test RANKS 3 EXHAUSTIVE ENV WEFT_CONTEXTS=2)

weft_test_program(api_values_test
  SOURCES chains_test.cpp irregular_test.cpp results_test.cpp serialized_test.cpp
  USES weft_parallel_main cereal::cereal)
weft_parallel_test(api_values_test RANKS 1 2 5)
weft_parallel_test(api_values_test RANKS 4 9 EXHAUSTIVE)
foreach(executor IN ITEMS inline threads)
  weft_parallel_test(api_values_test RANKS 3 VARIANT ${executor} OWN_TRANSPORT
                     ENV WEFT_EXECUTOR=${executor} WEFT_CONTEXTS=2)
endforeach()
weft_provider_matching_test(api_values_test)

weft_test_program(api_zero_copy_test
  SOURCES atomics_test.cpp batches_test.cpp dispatcher_test.cpp fork_test.cpp memory_test.cpp
          registration_test.cpp transfer_test.cpp
  USES weft_parallel_main)
weft_parallel_test(api_zero_copy_test RANKS 1 3 USES_RDMA)
weft_parallel_test(api_zero_copy_test RANKS 2 5 EXHAUSTIVE)
# A broadcast's tree has nodes in its middle from four on.
weft_parallel_test(api_zero_copy_test RANKS 7 VARIANT tree OWN_TRANSPORT FILTER Actions.*:Tables.*
                   ENV WEFT_NODES=0,1,2,3,4,1,3)
weft_parallel_test(api_zero_copy_test RANKS 3 VARIANT inline EXHAUSTIVE ENV WEFT_EXECUTOR=inline)
weft_parallel_test(api_zero_copy_test RANKS 3 VARIANT threads EXHAUSTIVE
                   ENV WEFT_EXECUTOR=threads WEFT_CONTEXTS=3 WEFT_ENGINE_THREADS=2 WEFT_SPIN=0)
weft_test_without_cross_memory(api_zero_copy_test 3)
# A message on one context is ordered with a transfer on another only by way of the peer, which
# ThreadSanitizer cannot follow.
if(WEFT_SANITIZE STREQUAL thread)
  get_directory_property(zero_copy_tests TESTS)
  list(FILTER zero_copy_tests INCLUDE REGEX "^api_zero_copy_test")
  list(FILTER zero_copy_tests EXCLUDE REGEX threads)
  set_property(TEST ${zero_copy_tests} APPEND PROPERTY ENVIRONMENT WEFT_CONTEXTS=1)
endif()

weft_test_program(api_footprint_test SOURCES footprint_test.cpp USES weft_parallel_main)
target_compile_options(api_footprint_test PRIVATE -O1)
weft_parallel_test(api_footprint_test RANKS 4 VARIANT table OWN_TRANSPORT FILTER *Table*)
weft_parallel_test(api_footprint_test RANKS 2 VARIANT lend OWN_TRANSPORT FILTER *Lending*)
weft_parallel_test(api_footprint_test RANKS 2 VARIANT lend_by_packets EXHAUSTIVE FILTER *Lending*
                   ENV WEFT_SINGLE_COPY=never)

weft_test_program(api_allocation_test SOURCES allocation_test.cpp USES weft_parallel_main)
weft_parallel_test(api_allocation_test RANKS 1 FILTER *ShortCalls*)
weft_triggered_test(api_allocation_test RANKS 3 FILTER *Persistent*)

set(run ${PROJECT_BINARY_DIR}/bin/weft run -n)

add_executable(api_job_endings job_endings.cpp)
target_link_libraries(api_job_endings PRIVATE weft)
target_include_directories(api_job_endings PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
function(expect_job_ending ending status text)
  expect_ending(api_job.${ending} ${status} "${text}" ${run} 3 $<TARGET_FILE:api_job_endings> ${ending})
endfunction()
expect_job_ending(uncaught 134 "the mesh is inside out")
expect_job_ending(handler_returns 1 "caught: the mesh is inside out")
expect_job_ending(handler_fails 5 "rank 2: an exception is unwinding weft::Job")
expect_job_ending(handler_lingers 1 "caught: the mesh is inside out")
expect_job_ending(abort 7 "rank 2")
expect_job_ending(unseen_error 1 "weft::ireceive on rank 2")
expect_job_ending(before_mpi 0 "3 ranks")
expect_job_ending(after_mpi 0 "3 ranks")
expect_job_ending(callback_throws 1 "a callback of weft::Exposure threw, so the job is aborted: no")
expect_job_ending(table_outlives 0 "the table still holds 7")
expect_ending(api_job.table_outlives.fabric 0 "the table still holds 7" ${CMAKE_COMMAND} -E env
              WEFT_TRANSPORT=fabric FI_PROVIDER=tcp ${run} 2 $<TARGET_FILE:api_job_endings> table_outlives)
expect_job_ending(outlived 0 "caught: weft::barrier: the job has ended")

expect_ending(api_example.background_sum.alone 0 "" $<TARGET_FILE:background_sum>)
expect_ending(api_example.background_sum 0 "" ${run} 3 $<TARGET_FILE:background_sum>)
expect_ending(api_example.gradient_buckets 0 "are correct" ${run} 2 $<TARGET_FILE:gradient_buckets> 1)
expect_ending(api_example.inside_mpi 0 "1229 primes" ${run} 3 $<TARGET_FILE:inside_mpi>)
expect_ending(api_example.own_collective 0 "rank 4: the last 3 squares add up to 29" ${run} 5
              $<TARGET_FILE:own_collective>)
expect_ending(api_example.sample_sort 0 "rank 3 has" ${run} 4 $<TARGET_FILE:sample_sort>)
foreach(ranks IN ITEMS 1 4 5)
  expect_ending(api_example.parameter_server.${ranks} 0 "correct" ${run} ${ranks}
                $<TARGET_FILE:parameter_server>)
  expect_ending(api_example.conjugate_gradient.${ranks} 0 "correct" ${run} ${ranks}
                $<TARGET_FILE:conjugate_gradient>)
  # Under TSan the solver's own arithmetic takes a core for most of a minute.
  set_tests_properties(api_example.conjugate_gradient.${ranks} PROPERTIES RUN_SERIAL ON)
endforeach()

set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
expect_ending(api_misuse.none 0 "" ${compile})
function(expect_refusal name call text)
  expect_ending(api_misuse.${name} 1 "${text}" ${compile} "-DMISUSE=${call}")
  if(NOT name MATCHES "^(sum_of_struct|temporary_input|tag_as_rank|plain_rank|no_operator|handler_shape)$")
    set_tests_properties(api_misuse.${name} PROPERTIES LABELS exhaustive)
  endif()
endfunction()
expect_refusal(sum_of_struct "world.allreduce(point, sum)" "not defined for the element type")
expect_refusal(bits_of_double "world.allreduce(doubles, bit_or)" "not defined for the element type")
expect_refusal(minloc_of_int "world.allreduce(ints, minloc)" "an operator must be callable")
expect_refusal(const_output "world.receive(fixed, rank)" "receives cannot be const")
expect_refusal(temporary_input "world.isend(std::vector<int>(1), rank)" "gone before the request")
expect_refusal(temporary_output "world.receive(1.0, rank)" "into a temporary would be lost")
expect_refusal(nested "world.send(nested, rank)" "write weft::serialized")
expect_refusal(pointer "world.send(ints.data(), rank)" "an address means nothing")
expect_refusal(scattered "world.send(bits, rank)" "must be contiguous")
expect_refusal(two_types "world.allgather(ints, doubles)" "different element types")
expect_refusal(late_resize "world.persistent_receive(resizing(ints), rank)" "cannot resize")
expect_refusal(no_counts "world.allgatherv(fixed, ints)" "needs weft::blocks")
expect_refusal(layout_type "indexed<int>({0}).of(doubles)" "made for another element type")
expect_refusal(exposed_temporary "expose(std::vector<int>(1), Permission::read)" "before its exposure")
expect_refusal(transfer_types "get(doubles, Descriptor<int>{})" "different element types")
expect_refusal(lent_temporary "Lent<int>(std::vector<int>(1))" "gone before it is pulled")
expect_refusal(tag_as_rank "world.send(ints, Tag{1})" "RankMeaning")
expect_refusal(plain_rank "world.send(ints, 0)" "write weft::Rank{0}")
expect_refusal(plain_tag "world.receive<int>(rank, 5)" "or weft::Tag{0}")
expect_refusal(plain_root "world.bcast(ints, 0)" "write weft::Rank{0}")
expect_refusal(no_operator "world.allreduce(ints)" "allreduce takes (in, out, op) or (data, op)")
expect_refusal(output_as_operator "world.allreduce(fixed, ints)" "followed by an operator")
expect_refusal(no_root "world.reduce(fixed, ints)" "a root is such as weft::Rank{0}")
expect_refusal(integer_average "world.allreduce(ints, average)" "needs floating-point values")
expect_refusal(scanned_average "world.scan(doubles, average)" "an average is over all ranks")
expect_refusal(pointer_in_pair "world.send(std::pair(1, ints.data()), rank)" "only trivially copyable")
expect_refusal(handler_shape "Dispatcher{}.add(Action<int>{}, [](int) {})" "write the handler as")
expect_refusal(handler_result "Dispatcher{}.add(Action<int(int)>{}, [](auto&) {})" "must return a Result")
expect_refusal(callback_shape "Request{}.then(RunIn::engine, [] {})" "write the callback as")
expect_refusal(link_shape "Request{}.and_then([](Point) {})" "and_then takes a function of")
