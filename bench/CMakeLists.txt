find_package(benchmark REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(plan_building plan_building.cpp)
target_link_libraries(plan_building PRIVATE weft_plan benchmark::benchmark)

add_executable(collective_time collective_time.cpp)
target_link_libraries(collective_time PRIVATE weft)

add_executable(persistent_start persistent_start.cpp)
target_link_libraries(persistent_start PRIVATE weft)
