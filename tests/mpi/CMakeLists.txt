weft_test_program(mpi_datatype_test SOURCES datatype_test.cpp operator_test.cpp pack_test.cpp
                  USES weft GTest::gtest_main)
target_include_directories(mpi_datatype_test PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
weft_parallel_test(mpi_datatype_test RANKS 2)

include(abi.cmake)
weft_unit_test(mpi_library_test SOURCES lifetime_test.cpp USES weft)
weft_unit_test(mpi_internals_test SOURCES rotation_test.cpp USES weft_base)

set(bindings_tests bad_input_test.cpp communicators_test.cpp intercommunicators_test.cpp
    messages_test.cpp objects_test.cpp partitioned_test.cpp session_test.cpp spare_room_test.cpp)
weft_test_program(mpi_bindings_test SOURCES ${bindings_tests} USES weft_parallel_main)
weft_parallel_test(mpi_bindings_test RANKS 1 2 4)
weft_parallel_test(mpi_bindings_test RANKS 7 VARIANT across EXHAUSTIVE FILTER Across.*)
weft_parallel_test(mpi_bindings_test RANKS 4 VARIANT ring OWN_TRANSPORT FILTER SpareRoom.*
                   ENV WEFT_ALGORITHM=allgatherv=ring,allgather=bruck,gather=knomial)
weft_provider_matching_test(mpi_bindings_test SAMPLE tcp.wide_communicator)

weft_test_program(mpi_standard_abi_test EXHAUSTIVE
  SOURCES ${bindings_tests} ../support/parallel_main.cpp USES weft_mpi_abi weft_rank_runner)
weft_parallel_test(mpi_standard_abi_test RANKS 1 4 EXHAUSTIVE)

weft_test_program(mpi_open_mpi_abi_test EXHAUSTIVE
  SOURCES ${bindings_tests} ../support/parallel_main.cpp USES weft_open_mpi weft_rank_runner)
weft_parallel_test(mpi_open_mpi_abi_test RANKS 1 4 EXHAUSTIVE OWN_TRANSPORT)

weft_unit_test(mpi_programs_test
  SOURCES containers_test.cpp fortran_test.cpp open_mpi_test.cpp profile_test.cpp programs_test.cpp
  USES shell_test weft_trace)
set(is_tuned $<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>,$<NOT:$<BOOL:${WEFT_ASSERTIONS}>>,$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>>)
target_compile_definitions(mpi_programs_test PRIVATE PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs"
                           IS_TUNED_BUILD=${is_tuned} MPICH_HEADERS="${WEFT_MPICH_INCLUDE_DIR}"
                           OPEN_MPI_HEADERS="${WEFT_OPEN_MPI_INCLUDE_DIR}")
add_dependencies(mpi_programs_test traced_program weft_fortran weft_fortran_abi)

weft_test_program(mpi_window_test
  SOURCES window_bad_input_test.cpp window_epochs_test.cpp window_objects_test.cpp
          window_operations_test.cpp
  USES weft_parallel_main)
weft_parallel_test(mpi_window_test RANKS 1 3 ENV FI_TCP_IFACE=lo)
weft_parallel_test(mpi_window_test RANKS 2 5 EXHAUSTIVE ENV FI_TCP_IFACE=lo)
weft_parallel_test(mpi_window_test RANKS 3 VARIANT asleep EXHAUSTIVE
                   ENV WEFT_SPIN=0 WEFT_CONTEXTS=2 FI_TCP_IFACE=lo)
weft_provider_matching_test(mpi_window_test)
weft_test_without_cross_memory(mpi_window_test 2)
