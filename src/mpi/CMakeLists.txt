add_library(weft_mpi OBJECT
  abi/conversions.cpp
  abi/languages.cpp
  abi/symbols.cpp
  attributes.cpp
  buffered_sends.cpp
  collective.cpp
  collectives_all.cpp
  collectives_neighbor.cpp
  collectives_reducing.cpp
  collectives_rooted.cpp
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
  memory.cpp
  messages.cpp
  operator.cpp
  pack.cpp
  request.cpp
  send_buffer.cpp
  status.cpp
  tools.cpp
  topology.cpp
  unsupported.cpp
  window.cpp
  window_epochs.cpp
  window_operations.cpp
)
target_include_directories(weft_mpi PUBLIC ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_link_libraries(weft_mpi PUBLIC weft_core weft_base)
# It defines functions without their real parameters, so it must not see their declarations.
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
