cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Communication for parallel jobs, with a C++ API and as an MPI drop-in")

option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
option(WEFT_ASSERTIONS "Check Weft's own invariants, at a cost in speed" OFF)
option(WEFT_UNITY "Compile several source files as one, which is faster" ON)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

# What stands in for an installed MPI: bin/ with mpicc and mpiexec, and lib/ with libmpi_abi.
set(WEFT_MPI_HOME lib/weft)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
  add_subdirectory(examples)
  option(BUILD_TESTING "Build Weft's tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
  if(BUILD_TESTING AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(bench)
  endif()
endif()
