set(sources
  abi/inquiries.cpp
  attributes.cpp
  collectives_moving.cpp
  collectives_reducing.cpp
  communicator.cpp
  completion.cpp
  construction.cpp
  cpp_communicators.cpp
  datatype.cpp
  datatype_constructors.cpp
  datatype_predefined.cpp
  dynamic.cpp
  environment.cpp
  errhandler.cpp
  error_codes.cpp
  failure.cpp
  file.cpp
  file_access.cpp
  file_types.cpp
  generalized_request.cpp
  group.cpp
  handle_table.cpp
  hardware.cpp
  info.cpp
  language_hooks.cpp
  messages.cpp
  observed_request.cpp
  operator.cpp
  pack.cpp
  recovery.cpp
  representation.cpp
  request.cpp
  send_buffer.cpp
  session.cpp
  tools/categories.cpp
  tools/control_variables.cpp
  tools/events.cpp
  tools/performance_variables.cpp
  tools/state.cpp
  topology.cpp
  unsupported.cpp
  window.cpp
  window_epochs.cpp
  window_operations.cpp
)

# The same sources give the bindings of each ABI. All go into the core library, so each has its own
# name for the namespace weft::mpi, and its own prefix for the functions.
foreach(abi IN ITEMS mpich open_mpi standard)
  set(bindings weft_${abi}_bindings)
  add_library(${bindings} OBJECT ${sources})
  target_compile_definitions(${bindings} PRIVATE mpi=${abi}_bindings WEFT_ABI_PREFIX=weft_${abi}_)
  target_include_directories(${bindings} PRIVATE abi/${abi} ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  target_link_libraries(${bindings} PUBLIC weft_runtime weft_base)
  set_target_properties(${bindings} PROPERTIES UNITY_BUILD_BATCH_SIZE 21)
endforeach()
target_sources(weft_mpich_bindings PRIVATE abi/common_extensions.cpp abi/mpich/extensions.cpp)
target_sources(weft_open_mpi_bindings PRIVATE abi/common_extensions.cpp abi/open_mpi/extensions.cpp)
target_compile_definitions(weft_open_mpi_bindings PRIVATE WEFT_OPEN_MPI_ABI)
target_compile_definitions(weft_standard_bindings PRIVATE WEFT_STANDARD_ABI)
