set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

foreach(example IN ITEMS background_sum checkpoint conjugate_gradient gradient_buckets healing
                         inside_mpi own_collective parameter_server)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE Weft::weft)
endforeach()
target_link_libraries(healing PRIVATE Weft::mpi)
target_link_libraries(inside_mpi PRIVATE Weft::mpi)

find_package(cereal QUIET)
if(cereal_FOUND)
  add_executable(sample_sort sample_sort.cpp)
  target_link_libraries(sample_sort PRIVATE Weft::weft cereal::cereal)
endif()
