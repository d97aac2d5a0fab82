add_library(weft_rank_runner STATIC rank_runner.cpp)
target_include_directories(weft_rank_runner PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weft_rank_runner PUBLIC GTest::gtest)

# For tests of the two APIs, on the shared library as users have it.
add_library(weft_parallel_main STATIC absence.cpp parallel_main.cpp)
target_include_directories(weft_parallel_main PUBLIC ${PROJECT_SOURCE_DIR}/include/weft/mpi)
target_link_libraries(weft_parallel_main PUBLIC weft weft_rank_runner)

# For tests that call the core directly.
add_library(weft_core_main STATIC core_main.cpp)
target_link_libraries(weft_core_main PUBLIC weft_runtime weft_rank_runner)

add_library(weft_simulated_network STATIC simulated_network.cpp)
target_include_directories(weft_simulated_network PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weft_simulated_network PUBLIC weft_rma weft_p2p GTest::gtest)

add_executable(without_cross_memory without_cross_memory.cpp)
