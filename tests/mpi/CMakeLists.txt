weft_test_program(mpi_datatype_test SOURCES datatype_test.cpp operator_test.cpp pack_test.cpp
                  USES weft GTest::gtest_main)
target_include_directories(mpi_datatype_test PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
weft_parallel_test(mpi_datatype_test RANKS 2)
