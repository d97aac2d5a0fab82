# The install, and what the build tree needs to have the same shape. The folders are fixed, since
# the commands and the library find each other by relative paths.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Weft)
configure_file(${CMAKE_CURRENT_LIST_DIR}/WeftConfig.cmake ${package}/WeftConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/WeftConfigVersion.cmake COMPATIBILITY SameMinorVersion)

function(weft_pkg_config name summary folder libraries flags)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weft.pc.in lib/pkgconfig/${name}.pc @ONLY)
endfunction()
weft_pkg_config(weft "the C++ API" lib -lweft_core "")
weft_pkg_config(weft-mpi "MPI with the ABI of MPICH" lib "-lweft -lweft_core" "-I\${includedir}/weft/mpi")
weft_pkg_config(weft-mpi-abi "MPI with the standard ABI" ${WEFT_MPI_HOME}/lib
                "-lmpi_abi -L\${prefix}/lib -Wl,-rpath,\${prefix}/lib -lweft_core"
                "-I\${includedir}/weft/mpi -DWEFT_STANDARD_ABI")

set(mpi_commands ${PROJECT_BINARY_DIR}/${WEFT_MPI_HOME}/bin)
file(MAKE_DIRECTORY ${mpi_commands})
function(weft_mpi_command file)
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK ../../../${file} ${mpi_commands}/${name} SYMBOLIC)
  endforeach()
endfunction()
weft_mpi_command(bin/weftcc mpicc)
weft_mpi_command(libexec/weft-mpicxx mpicxx mpic++ mpiCC)
weft_mpi_command(bin/weftfort mpifort mpif90 mpif77)
weft_mpi_command(libexec/weft-mpiexec mpiexec mpirun)

if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

install(TARGETS weft_core weft_audit weft_heap weft_command weftcc weftc++ weftfort
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS weft-bench weft-mpicxx weft-mpiexec RUNTIME DESTINATION libexec)
install(DIRECTORY ${mpi_commands} DESTINATION ${WEFT_MPI_HOME})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/weft DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib)
