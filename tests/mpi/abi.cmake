# Builds the objects that compare Weft's mpi.h with that of an installed MPICH.
find_path(WEFT_MPICH_INCLUDE_DIR mpi_proto.h PATH_SUFFIXES mpich REQUIRED
          DOC "The headers of MPICH 4 or later, which the tests compare Weft's with")
file(STRINGS ${WEFT_MPICH_INCLUDE_DIR}/mpi.h version REGEX "^#define MPI_VERSION ")
string(REGEX MATCH "[0-9]+" reference_version "${version}")

# Every constant that Weft defines is compared, but for these where MPICH is too old to have them.
set(newer "BFLOAT16|REAL2|COMPLEX4|INTEGER16|LOGICAL[0-9]+|BUFFER_AUTOMATIC|COMBINER_VALUE_INDEX")
string(APPEND newer "|COMM_TYPE_RESOURCE_GUIDED|ERR_ERRHANDLER|ERR_ABI|DISPLACEMENT_CURRENT")
set(header ${PROJECT_SOURCE_DIR}/include/weft/mpi/weft_mpi_abi_mpich.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(STRINGS ${header} constants REGEX "^#define MPI")
list(FILTER constants EXCLUDE REGEX "VERSION |MPIO_")
list(TRANSFORM constants REPLACE "^#define ([A-Z0-9_]+).*" "CONSTANT(\\1)")
list(TRANSFORM constants PREPEND "NEWER_" REGEX "\\(MPIX?_(${newer})\\)")
list(JOIN constants "\n" constants)
file(CONFIGURE OUTPUT abi_constants.inc CONTENT "${constants}\n")

add_library(weft_abi_facts OBJECT abi_facts.c)
add_library(mpich_abi_facts OBJECT abi_facts.c abi_prototypes.c)
target_include_directories(weft_abi_facts PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_include_directories(mpich_abi_facts SYSTEM PRIVATE ${WEFT_MPICH_INCLUDE_DIR})
foreach(side weft mpich)
  target_include_directories(${side}_abi_facts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                                                       ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${side}_abi_facts PRIVATE FACTS=${side}_facts
                                                       REFERENCE_VERSION=${reference_version})
  set_target_properties(${side}_abi_facts PROPERTIES C_STANDARD 11)
endforeach()
