weft_layer(cli
  SOURCES devices.cpp exec.cpp host_check.cpp info.cpp options.cpp program.cpp run.cpp status.cpp
          bench.cpp call_options.cpp launch/binding.cpp launch/launch.cpp launch/line_merger.cpp
          launch/output.cpp launch/pmi_server.cpp launch/processes.cpp launch/spawned_jobs.cpp
          launch/streams.cpp plan.cpp rank_variables.cpp simulate.cpp spawn.cpp tune.cpp
          tune/measurements.cpp verify.cpp
  USES weft_runtime weft_simulator weft_verifier CLI11::CLI11 PkgConfig::hwloc)
if(WEFT_WITH_LIBFABRIC)
  target_sources(weft_cli PRIVATE fabric_devices.cpp)
else()
  target_sources(weft_cli PRIVATE without_fabric.cpp)
endif()

weft_layer(bench
  SOURCES bench/measure.cpp bench/report.cpp bench/workload.cpp
  USES weft_cli weft)

# weft_program(NAME FOLDER SOURCE...)
function(weft_program name folder)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE weft_cli)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

weft_program(weft-bench libexec bench/main.cpp)
target_link_libraries(weft-bench PRIVATE weft_bench)
set_target_properties(weft-bench PROPERTIES INSTALL_RPATH $ORIGIN/../lib)

weft_program(weft_command bin main.cpp)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
add_dependencies(weft_command weft_audit weft_heap weft-bench weft_fortran_open_mpi)

weft_program(weft-mpiexec libexec mpiexec/main.cpp mpiexec/cluster.cpp mpiexec/flags.cpp
             mpiexec/hosts.cpp mpiexec/values.cpp)
foreach(wrapper IN ITEMS weftcc weftc++ weftfort weft-mpicxx)
  weft_program(${wrapper} bin wrappers/wrapper.cpp)
  target_compile_definitions(${wrapper} PRIVATE WEFT_WRAPPER="${wrapper}")
endforeach()
set_target_properties(weft-mpicxx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
