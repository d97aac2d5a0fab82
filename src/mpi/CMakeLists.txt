set(sources
  abi/inquiries.cpp
  attributes.cpp
  buffered_sends.cpp
  collectives_moving.cpp
  collectives_reducing.cpp
  communicator.cpp
  completion.cpp
  construction.cpp
  cpp_communicators.cpp
  datatype.cpp
  datatype_constructors.cpp
  datatype_predefined.cpp
  datatype_queries.cpp
  environment.cpp
  errhandler.cpp
  error_codes.cpp
  failure.cpp
  generalized_request.cpp
  group.cpp
  handle_table.cpp
  info.cpp
  membership.cpp
  memory.cpp
  messages.cpp
  operator.cpp
  pack.cpp
  partitioned.cpp
  request.cpp
  send_buffer.cpp
  session.cpp
  status.cpp
  tools.cpp
  topology.cpp
  unsupported.cpp
  window.cpp
  window_epochs.cpp
  window_operations.cpp
)

# The same sources give the bindings of both ABIs.
add_library(weft_mpich_bindings OBJECT ${sources} abi/mpich/fortran_conversions.cpp
            abi/mpich/languages.cpp abi/mpich/symbols.cpp)
add_library(weft_standard_bindings OBJECT ${sources})
target_compile_definitions(weft_standard_bindings PRIVATE WEFT_STANDARD_ABI)
foreach(bindings IN ITEMS weft_mpich_bindings weft_standard_bindings)
  target_include_directories(${bindings} PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_link_libraries(${bindings} PUBLIC weft_runtime weft_base)
  set_target_properties(${bindings} PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
endforeach()
# It defines functions without their real parameters, so it must not see their declarations.
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
