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
add_subdirectory(consensus)
add_subdirectory(progress)
add_subdirectory(coll)
add_subdirectory(watchdog)
add_subdirectory(comm)
add_subdirectory(window)
add_subdirectory(zero_copy)
add_subdirectory(io)
add_subdirectory(runtime)
add_subdirectory(api)
add_subdirectory(mpi)
add_subdirectory(audit)
add_subdirectory(preload)
add_subdirectory(cli)

# One library holds the core, the C++ API and the bindings of every ABI, so that a process has one
# of each object, and the bindings can inline the core. It has no MPI name.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(weft_core SHARED)
target_link_libraries(weft_core PRIVATE weft_api weft_mpich_bindings weft_open_mpi_bindings
                                        weft_standard_bindings)
target_include_directories(weft_core INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(weft_core INTERFACE cxx_std_20)
# With DT_RUNPATH in place of DT_RPATH, the program's own search path would not apply to this
# library's dependencies, and it could drag in a libstdc++ that is too old for the program.
target_link_options(weft_core PRIVATE LINKER:--version-script=${exports} LINKER:--disable-new-dtags)
set_target_properties(weft_core PROPERTIES LINK_DEPENDS ${exports})

# weft_library_in(NAME FOLDER) puts a library there, from where it finds the core library.
function(weft_library_in name folder)
  # The last path serves a link to this library from another folder. As DT_RUNPATH, none applies to
  # the core library's dependencies.
  file(RELATIVE_PATH to_core /${folder} /lib)
  target_link_options(${name} PRIVATE LINKER:--enable-new-dtags)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                        BUILD_RPATH "$ORIGIN;$ORIGIN/${to_core}"
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/${to_core};${CMAKE_INSTALL_PREFIX}/lib")
  install(TARGETS ${name} LIBRARY DESTINATION ${folder})
endfunction()

# weft_abi_library(NAME ABI FOLDER TITLE) has one ABI's MPI names, which jump into the core library.
function(weft_abi_library name abi folder title)
  set(names ${CMAKE_CURRENT_BINARY_DIR}/${abi}/function_names.hpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/ListFunctions.cmake)
  add_custom_command(OUTPUT ${names} DEPENDS weft_core ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DCORE=$<TARGET_FILE:weft_core> -DPREFIX=weft_${abi}_
            -DOUTPUT=${names} -P ${script})
  add_library(${name} SHARED mpi/abi/stubs.cpp ${names})
  target_compile_definitions(${name} PRIVATE WEFT_ABI_PREFIX=weft_${abi}_ WEFT_ABI_NAME="${title}")
  target_compile_options(${name} PRIVATE -fno-lto)  # which would not see the assembly's symbols
  target_include_directories(${name} PRIVATE . ${CMAKE_CURRENT_BINARY_DIR}/${abi}
    PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/weft/mpi)
  # For C as well, so it does not pass on the demand for C++20.
  target_link_libraries(${name} PRIVATE weft_core Boost::boost INTERFACE $<LINK_ONLY:weft_core>)
  weft_library_in(${name} ${folder})
endfunction()

weft_abi_library(weft mpich lib MPICH)
target_sources(weft PRIVATE mpi/abi/mpich/symbols.cpp)
set_target_properties(weft weft_core PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})

# Other MPI libraries have the names of these two, so they stay out of the loader's usual folders.
weft_abi_library(weft_mpi_abi standard ${WEFT_MPI_HOME}/lib "the standard ABI")
set_target_properties(weft_mpi_abi PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1)
target_compile_definitions(weft_mpi_abi INTERFACE WEFT_STANDARD_ABI)

weft_abi_library(weft_open_mpi open_mpi ${WEFT_MPI_HOME}/open_mpi "Open MPI")
set_target_properties(weft_open_mpi PROPERTIES OUTPUT_NAME mpi SOVERSION 40)
target_compile_definitions(weft_open_mpi PUBLIC WEFT_OPEN_MPI_ABI)
target_sources(weft_open_mpi PRIVATE mpi/abi/open_mpi/symbols.cpp)
set(header ${PROJECT_SOURCE_DIR}/include/weft/mpi/weft_mpi_abi_open_mpi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCHALL "OBJECT\\(MPI_[^)]+\\)" objects "${text}")
list(REMOVE_DUPLICATES objects)
list(JOIN objects "\n" objects)
file(CONFIGURE OUTPUT open_mpi/open_mpi_objects.def CONTENT "${objects}\n")

add_subdirectory(mpi/fortran)

foreach(library IN ITEMS weft_core weft weft_mpi_abi weft_open_mpi)
  target_link_options(${library} PRIVATE LINKER:--as-needed LINKER:-z,nodelete)
  if(NOT WEFT_SANITIZE)  # a sanitizer's run time may come with the program
    target_link_options(${library} PRIVATE LINKER:--no-undefined)
  endif()
endforeach()

# The names that find_package(Weft) gives, for a project that builds Weft as part of itself.
add_library(Weft::weft ALIAS weft_core)
add_library(Weft::mpi ALIAS weft)
add_library(Weft::mpi_abi ALIAS weft_mpi_abi)
add_executable(Weft::command ALIAS weft_command)
