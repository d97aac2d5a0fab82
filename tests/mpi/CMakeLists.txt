weft_test_program(mpi_datatype_test SOURCES datatype_test.cpp operator_test.cpp pack_test.cpp
                  USES weft GTest::gtest_main)
target_include_directories(mpi_datatype_test PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
weft_parallel_test(mpi_datatype_test RANKS 2)

include(abi.cmake)
weft_unit_test(mpi_library_test SOURCES abi_test.cpp lifetime_test.cpp
               USES weft weft_abi_facts mpich_abi_facts ${CMAKE_DL_LIBS})
target_include_directories(mpi_library_test PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)

weft_test_program(mpi_bindings_test
  SOURCES bad_input_test.cpp communicators_test.cpp messages_test.cpp objects_test.cpp
  USES weft_parallel_main)
weft_parallel_test(mpi_bindings_test RANKS 1 2 4)
weft_provider_matching_test(mpi_bindings_test SAMPLE tcp.wide_communicator)
