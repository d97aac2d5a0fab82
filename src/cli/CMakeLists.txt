find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)

weft_layer(cli
  SOURCES devices.cpp exec.cpp host_check.cpp info.cpp options.cpp program.cpp run.cpp status.cpp
          launch/binding.cpp launch/descendants.cpp launch/launch.cpp launch/line_merger.cpp
          launch/output.cpp launch/pmi_server.cpp launch/spawn.cpp launch/supervisor.cpp
          bench.cpp call_options.cpp plan.cpp plan_drawing.cpp simulate.cpp verify.cpp
          tune.cpp tune/calibration.cpp tune/races.cpp tune/stopwatch.cpp
  USES weft_core weft_simulator weft_verifier CLI11::CLI11 PkgConfig::hwloc)

weft_layer(bench
  SOURCES bench/experiment.cpp bench/issue.cpp bench/measure.cpp bench/report.cpp
          bench/workload.cpp
  USES weft_cli weft)
add_executable(weft-bench bench/main.cpp)
target_link_libraries(weft-bench PRIVATE weft_bench)
set_target_properties(weft-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec
                      INSTALL_RPATH $ORIGIN/../lib BUILD_WITH_INSTALL_RPATH ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(weft_command main.cpp)
set_target_properties(weft_command PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_command PRIVATE weft_cli)
add_dependencies(weft_command weft_audit weft-bench)

add_executable(weftcc compiler_wrapper.cpp)
add_executable(weftc++ compiler_wrapper.cpp)
target_compile_definitions(weftcc PRIVATE WEFT_WRAPS_CXX=false)
target_compile_definitions(weftc++ PRIVATE WEFT_WRAPS_CXX=true)
target_link_libraries(weftcc PRIVATE weft_cli)
target_link_libraries(weftc++ PRIVATE weft_cli)
