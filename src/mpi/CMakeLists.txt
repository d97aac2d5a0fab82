add_library(weft_mpi OBJECT
  attributes.cpp
  datatype.cpp
  datatype_constructors.cpp
  datatype_predefined.cpp
  datatype_queries.cpp
  failure.cpp
  handle_table.cpp
  operator.cpp
  pack.cpp
)
target_include_directories(weft_mpi PUBLIC ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_link_libraries(weft_mpi PUBLIC weft_core weft_base)
