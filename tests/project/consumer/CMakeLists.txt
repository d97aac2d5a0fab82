# A user's project, which package_test builds against an install.
cmake_minimum_required(VERSION 3.16)
project(Consumer C CXX)

find_package(Weft 0.1 REQUIRED)

add_executable(with_cxx with_cxx.cpp)
target_link_libraries(with_cxx PRIVATE Weft::weft)

add_executable(with_mpi with_mpi.c)
target_link_libraries(with_mpi PRIVATE Weft::mpi)
