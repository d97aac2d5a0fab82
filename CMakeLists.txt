cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Communication for parallel jobs, with a C++ API and as an MPI drop-in")

option(BUILD_TESTING "Build Weft's tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
option(WEFT_UNITY "Compile several source files as one, which is faster" ON)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Toolchain.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(src)
add_subdirectory(examples)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(cmake/Install.cmake)
