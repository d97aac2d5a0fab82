# A folder includes only folders above it in this list.
add_subdirectory(base)
add_subdirectory(data)
add_subdirectory(boot)
add_subdirectory(plan)
add_subdirectory(transport)
add_subdirectory(remote)
add_subdirectory(message)
add_subdirectory(engine)
add_subdirectory(watch)
add_subdirectory(core)
add_subdirectory(api)
add_subdirectory(mpi)
add_subdirectory(audit)
add_subdirectory(cli)

# One library holds the core and both APIs, so that a process which uses both has one of each
# object, and no call on the hot path crosses a library's edge.
add_library(weft SHARED)
target_link_libraries(weft PRIVATE weft_api weft_mpi)
target_include_directories(weft INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(weft INTERFACE cxx_std_20)
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# With DT_RUNPATH in place of DT_RPATH, the program's own search path would not apply to this
# library's dependencies, and it could drag in a libstdc++ that is too old for the program.
target_link_options(weft PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--disable-new-dtags LINKER:--as-needed LINKER:-z,nodelete)
if(NOT WEFT_SANITIZE)  # a sanitizer's run time may come with the program
  target_link_options(weft PRIVATE LINKER:--no-undefined)
endif()
