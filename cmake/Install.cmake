# The install, and what the build tree needs to have the same shape. The folders are fixed, since
# the commands and the library find each other by relative paths.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Weft)
configure_file(${CMAKE_CURRENT_LIST_DIR}/WeftConfig.cmake ${package}/WeftConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/WeftConfigVersion.cmake COMPATIBILITY SameMinorVersion)

if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

install(TARGETS weft weft_audit weft_command weftcc weftc++
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS weft-bench RUNTIME DESTINATION libexec)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/weft DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)
