weft_unit_test(data_test
  SOURCES datatype_test.cpp external32_test.cpp kernels_test.cpp reduction_test.cpp strided_run_test.cpp
          typemap.cpp view_test.cpp
  USES weft_data rapidcheck)
