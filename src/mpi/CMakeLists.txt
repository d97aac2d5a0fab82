add_library(weft_mpi OBJECT
  attributes.cpp
  failure.cpp
  handle_table.cpp
)
target_include_directories(weft_mpi PUBLIC ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_link_libraries(weft_mpi PUBLIC weft_core weft_base)
