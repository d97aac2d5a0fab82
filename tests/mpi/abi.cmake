# Builds the programs that compare Weft's mpi.h with those of an installed MPICH and Open MPI.
find_path(WEFT_MPICH_INCLUDE_DIR mpi_proto.h PATH_SUFFIXES mpich REQUIRED
          DOC "The headers of MPICH 4 or later, which the tests compare Weft's with")
find_path(WEFT_OPEN_MPI_INCLUDE_DIR mpi_portable_platform.h PATH_SUFFIXES openmpi REQUIRED
          DOC "The headers of Open MPI 4.1 or later, which the tests compare Weft's with")

# weft_abi_test(ABI LIBRARY REFERENCE_FOLDER IS_RECENT NEWER OWN) compares every constant that Weft
# defines, but for those that match OWN, and those that match NEWER unless the reference is recent.
function(weft_abi_test abi library reference is_recent newer own)
  set(header ${PROJECT_SOURCE_DIR}/include/weft/mpi/weft_mpi_abi_${abi}.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} constants REGEX "^#define MPI")
  list(FILTER constants EXCLUDE REGEX "VERSION |MPIO_|MPICH|${own}")
  if(NOT is_recent)
    list(FILTER constants EXCLUDE REGEX "MPIX?_(${newer}) ")
  endif()
  list(TRANSFORM constants REPLACE "^#define ([A-Z0-9_]+).*" "CONSTANT(\\1)")
  list(JOIN constants "\n" constants)
  file(CONFIGURE OUTPUT ${abi}/abi_constants.inc CONTENT "${constants}\n")

  add_library(${abi}_own_facts OBJECT abi_facts.c)
  add_library(${abi}_reference_facts OBJECT abi_facts.c abi_prototypes.c)
  target_link_libraries(${abi}_own_facts PRIVATE ${library})
  target_include_directories(${abi}_reference_facts SYSTEM PRIVATE ${reference})
  foreach(side own reference)
    target_include_directories(${abi}_${side}_facts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${abi}
                                                            ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(${abi}_${side}_facts PRIVATE FACTS=${side}_facts
                                                            IS_RECENT=$<BOOL:${is_recent}>)
    set_target_properties(${abi}_${side}_facts PROPERTIES C_STANDARD 11 UNITY_BUILD OFF)
  endforeach()
  weft_unit_test(${abi}_abi_test SOURCES abi_test.cpp
                 USES ${library} ${abi}_own_facts ${abi}_reference_facts ${CMAKE_DL_LIBS})
endfunction()

file(STRINGS ${WEFT_MPICH_INCLUDE_DIR}/mpi.h is_recent REGEX "^#define MPI_VERSION +[5-9]")
set(newer "BFLOAT16|REAL2|COMPLEX4|INTEGER16|LOGICAL[0-9]+|BUFFER_AUTOMATIC|COMBINER_VALUE_INDEX")
string(APPEND newer "|COMM_TYPE_RESOURCE_GUIDED|ERR_ERRHANDLER|ERR_ABI|DISPLACEMENT_CURRENT")
string(APPEND newer "|T_ERR_NOT_ACCESSIBLE|T_BIND_MPI_SESSION")
weft_abi_test(mpich weft ${WEFT_MPICH_INCLUDE_DIR} "${is_recent}" ${newer} "^$")

file(STRINGS ${WEFT_OPEN_MPI_INCLUDE_DIR}/mpi.h is_recent REGEX "^#define OMPI_MAJOR_VERSION +[5-9]")
set(newer "F_[A-Z_]+|ERRORS_ABORT|SESSION_NULL|MAX_PSET_NAME_LEN|MAX_STRINGTAG_LEN|COMM_TYPE_HW_[A-Z]+")
string(APPEND newer "|ERR_SESSION|ERR_PROC_ABORTED|ERR_VALUE_TOO_LARGE")
# No release has these, or has them only with a compiler or a flag that few builds have.
set(own "MPIX_|_(BUFFER_AUTOMATIC|COMBINER_VALUE_INDEX|RESOURCE_GUIDED|ERR_ERRHANDLER|ERR_ABI|NULL_C) ")
string(APPEND own "|_(REAL2|COMPLEX4|INTEGER16|LOGICAL16|LB|UB|COMBINER_(H[A-Z]+|STRUCT)_INTEGER) ")
string(APPEND own "|_T_(ERR_NOT_SUPPORTED|ERR_NOT_ACCESSIBLE|BIND_MPI_SESSION) ")
weft_abi_test(open_mpi weft_open_mpi ${WEFT_OPEN_MPI_INCLUDE_DIR} "${is_recent}" ${newer} ${own})
# It then also has what MPI 3 removed.
target_compile_definitions(open_mpi_reference_facts PRIVATE OMPI_OMIT_MPI1_COMPAT_DECLS=0
                                                            OMPI_WANT_MPI_INTERFACE_WARNING=0)
