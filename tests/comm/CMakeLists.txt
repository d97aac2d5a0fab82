weft_test_program(comm_test
                  SOURCES construction_test.cpp matching_test.cpp messages_test.cpp threads_test.cpp
                          window_server_test.cpp
                  USES weft_core_main)
weft_parallel_test(comm_test RANKS 1 2 5 USES_RDMA)
weft_parallel_test(comm_test RANKS 3 8 EXHAUSTIVE)
weft_parallel_test(comm_test RANKS 2 VARIANT single_copy ENV WEFT_SINGLE_COPY=always
                   FILTER Messages.*)
weft_parallel_test(comm_test RANKS 2 VARIANT sleepy ENV WEFT_SPIN=0 WEFT_CREDIT=64k)
weft_parallel_test(comm_test RANKS 3 VARIANT sleepy_nodes OWN_TRANSPORT
                   ENV WEFT_SPIN=0 WEFT_CREDIT=64k WEFT_NODES=0,1,1)
# That provider works in a thread of its own, which a spinning rank keeps from its core.
weft_parallel_test(comm_test RANKS 2 VARIANT sockets OWN_TRANSPORT FILTER Messages.*
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0)
set(scalable WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0 WEFT_CONTEXTS=3)
weft_parallel_test(comm_test RANKS 2 VARIANT scalable OWN_TRANSPORT ENV ${scalable})
weft_parallel_test(comm_test RANKS 3 VARIANT scalable.off OWN_TRANSPORT EXHAUSTIVE
                   ENV ${scalable} WEFT_SCALABLE_ENDPOINTS=off)
foreach(layout IN ITEMS source_in_data wide_tag wide_communicator)
  weft_parallel_test(comm_test RANKS 3 VARIANT scalable.${layout} OWN_TRANSPORT EXHAUSTIVE
                     ENV ${scalable} WEFT_MATCHING=provider WEFT_MATCH_LAYOUT=${layout})
endforeach()
weft_parallel_test(comm_test RANKS 3 VARIANT contexts ENV WEFT_CONTEXTS=3)
weft_provider_matching_test(comm_test SAMPLE tcp.wide_tag tcp.source_in_data)

weft_test_without_cross_memory(comm_test 3 --gtest_filter=Messages.*)

weft_test_program(comm_bits_test SOURCES bits_test.cpp USES weft_core_main)
target_compile_options(comm_bits_test PRIVATE -O1)
weft_parallel_test(comm_bits_test RANKS 4 OWN_TRANSPORT)
weft_parallel_test(comm_bits_test RANKS 2 3 6 7 8 13 EXHAUSTIVE ENV WEFT_REPRODUCIBLE=1)
weft_parallel_test(comm_bits_test RANKS 7 VARIANT reproducible OWN_TRANSPORT
                   ENV WEFT_REPRODUCIBLE=1 WEFT_NODES=0,1,1 WEFT_SOCKETS=0,0,1 FI_PROVIDER=tcp
                       WEFT_ALGORITHM=allreduce=ring)
