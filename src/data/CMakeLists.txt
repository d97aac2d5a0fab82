weft_layer(data
  SOURCES average.cpp copier.cpp copy_bytes.cpp datatype.cpp datatype_builder.cpp external32.cpp
          layout.cpp reduction.cpp scalar_kernels.cpp vector_kernels.cpp view.cpp
  USES weft_base)

# Highway's headers alone; vector_kernels.cpp says why.
target_include_directories(weft_data SYSTEM PRIVATE
                           $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

# A fused multiply-add rounds differently, and g++ 12 makes them when it vectorises, even if told
# not to contract.
set_source_files_properties(scalar_kernels.cpp vector_kernels.cpp PROPERTIES
                            COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
# Its loops are left to the vectoriser.
set_source_files_properties(average.cpp PROPERTIES COMPILE_OPTIONS -O3)
