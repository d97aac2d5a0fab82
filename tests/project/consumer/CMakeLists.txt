# A user's project. It takes Weft from an install, or builds it from a git URL or a folder.
cmake_minimum_required(VERSION 3.16)
project(Consumer C CXX)

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(Weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_COMMIT})
  FetchContent_MakeAvailable(Weft)
elseif(WEFT_FOLDER)
  add_subdirectory(${WEFT_FOLDER} weft)
else()
  find_package(Weft 0.1 REQUIRED)
endif()

add_executable(with_cxx with_cxx.cpp)
target_link_libraries(with_cxx PRIVATE Weft::weft)

add_executable(with_mpi with_mpi.c)
target_link_libraries(with_mpi PRIVATE Weft::mpi)

add_executable(with_mpi_abi with_mpi.c)
target_link_libraries(with_mpi_abi PRIVATE Weft::mpi_abi)

enable_testing()
foreach(program IN ITEMS with_cxx with_mpi with_mpi_abi)
  add_test(NAME ${program} COMMAND Weft::command run -n 2 $<TARGET_FILE:${program}>)
  set_tests_properties(${program} PROPERTIES PASS_REGULAR_EXPRESSION "^3\n3\n$" TIMEOUT 60)
endforeach()
