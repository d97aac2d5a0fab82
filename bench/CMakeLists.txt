find_package(benchmark REQUIRED)
find_package(cereal REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_custom_target(benchmarks)
add_dependencies(exhaustive_programs benchmarks)

# weft_benchmark(NAME SOURCES file... USES target...) is built only by the target `benchmarks`.
function(weft_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 benchmark "" "" "SOURCES;USES")
  add_executable(${name} EXCLUDE_FROM_ALL ${benchmark_SOURCES})
  target_link_libraries(${name} PRIVATE ${benchmark_USES})
  add_dependencies(benchmarks ${name})
endfunction()

weft_benchmark(plan_building SOURCES plan_building.cpp USES weft_plan benchmark::benchmark)
weft_benchmark(building_blocks SOURCES kernels.cpp matching.cpp packing.cpp
               USES weft_rma weft_p2p benchmark::benchmark_main)
weft_benchmark(api_costs SOURCES api_costs.cpp USES weft cereal::cereal)
weft_benchmark(api_times SOURCES api_times.cpp USES weft)
weft_benchmark(collective_time SOURCES collective_time.cpp USES weft)
weft_benchmark(persistent_start SOURCES persistent_start.cpp USES weft)

# bench/compare builds these with each library's own wrappers.
weft_benchmark(mpi_times USES Weft::mpi
               SOURCES libraries/collective_cases.cpp libraries/message_cases.cpp
                       libraries/window_cases.cpp libraries/mpi_times.cpp)
weft_benchmark(only_start SOURCES libraries/only_start.c USES Weft::mpi)
