# A folder includes only folders above it in this list.
add_subdirectory(base)
add_subdirectory(trace)
add_subdirectory(data)
add_subdirectory(process)
add_subdirectory(plan)
add_subdirectory(transport)
add_subdirectory(endpoint)
add_subdirectory(p2p)
add_subdirectory(rma)
add_subdirectory(progress)
add_subdirectory(coll)
add_subdirectory(watchdog)
add_subdirectory(comm)
add_subdirectory(window)
add_subdirectory(zero_copy)
add_subdirectory(runtime)
add_subdirectory(api)
add_subdirectory(mpi)
add_subdirectory(audit)
add_subdirectory(cli)

# One library holds the core and both APIs, so that a process which uses both has one of each
# object, and no call on the hot path crosses a library's edge. There is one for each ABI of MPI.
function(weft_library name bindings)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE weft_api ${bindings})
  target_include_directories(${name} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports} ${ARGN})
  # With DT_RUNPATH in place of DT_RPATH, the program's own search path would not apply to this
  # library's dependencies, and it could drag in a libstdc++ that is too old for the program.
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports}
                      LINKER:--disable-new-dtags LINKER:--as-needed LINKER:-z,nodelete)
  if(NOT WEFT_SANITIZE)  # a sanitizer's run time may come with the program
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

weft_library(weft weft_mpich_bindings VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(weft INTERFACE cxx_std_20)

# Other MPI libraries have this name too, so it stays out of the loader's usual folders.
weft_library(weft_mpi_abi weft_standard_bindings OUTPUT_NAME mpi_abi SOVERSION 1
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WEFT_MPI_HOME}/lib)
target_include_directories(weft_mpi_abi INTERFACE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_compile_definitions(weft_mpi_abi INTERFACE WEFT_STANDARD_ABI)

# For C as well, so it does not pass on the demand for C++20.
add_library(weft_mpi INTERFACE)
target_include_directories(weft_mpi INTERFACE ${PROJECT_SOURCE_DIR}/include
                                              ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_link_libraries(weft_mpi INTERFACE $<LINK_ONLY:weft>)

# The names that find_package(Weft) gives, for a project that builds Weft as part of itself.
add_library(Weft::weft ALIAS weft)
add_library(Weft::mpi ALIAS weft_mpi)
add_library(Weft::mpi_abi ALIAS weft_mpi_abi)
add_executable(Weft::command ALIAS weft_command)
