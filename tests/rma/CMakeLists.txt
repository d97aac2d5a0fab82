weft_unit_test(rma_unit_test SOURCES heap_test.cpp packets_test.cpp regions_test.cpp
               USES weft_simulated_network)

if(NOT runs_jobs)
  return()
endif()
weft_test_program(rma_test SOURCES access_test.cpp USES weft_core_main)
weft_parallel_test(rma_test RANKS 1 3 USES_RDMA)
weft_parallel_test(rma_test RANKS 2 5 EXHAUSTIVE)
weft_parallel_test(rma_test RANKS 3 VARIANT two_copies OWN_TRANSPORT
                   ENV WEFT_SINGLE_COPY=never WEFT_SPIN=0)
weft_parallel_test(rma_test RANKS 2 VARIANT sockets OWN_TRANSPORT
                   ENV WEFT_TRANSPORT=fabric FI_PROVIDER=sockets WEFT_SPIN=0)
weft_test_without_cross_memory(rma_test 2)
