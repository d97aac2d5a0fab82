# What find_package(Weft) reads, from a build tree or an install. It gives:
#   Weft::weft     the C++ API, <weft/weft.hpp>, with no MPI name
#   Weft::mpi      that, and MPI, <mpi.h>, for C or C++
#   Weft::mpi_abi  the same, with the standard ABI
#   Weft::command  the weft command

if(TARGET Weft::weft)
  return()
endif()

get_filename_component(Weft_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(Weft::weft SHARED IMPORTED)
set_target_properties(Weft::weft PROPERTIES
  IMPORTED_LOCATION "${Weft_PREFIX}/lib/libweft_core.so.0"
  IMPORTED_SONAME libweft_core.so.0
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES "${Weft_PREFIX}/include")

add_library(Weft::mpi SHARED IMPORTED)
set_target_properties(Weft::mpi PROPERTIES
  IMPORTED_LOCATION "${Weft_PREFIX}/lib/libweft.so.0"
  IMPORTED_SONAME libweft.so.0)

add_library(Weft::mpi_abi SHARED IMPORTED)
set_target_properties(Weft::mpi_abi PROPERTIES
  IMPORTED_LOCATION "${Weft_PREFIX}/lib/weft/lib/libmpi_abi.so.1"
  IMPORTED_SONAME libmpi_abi.so.1
  INTERFACE_COMPILE_DEFINITIONS WEFT_STANDARD_ABI)

set_target_properties(Weft::mpi Weft::mpi_abi PROPERTIES
  INTERFACE_LINK_LIBRARIES $<LINK_ONLY:Weft::weft>
  INTERFACE_INCLUDE_DIRECTORIES "${Weft_PREFIX}/include;${Weft_PREFIX}/include/weft/mpi")

add_executable(Weft::command IMPORTED)
set_target_properties(Weft::command PROPERTIES IMPORTED_LOCATION "${Weft_PREFIX}/bin/weft")
