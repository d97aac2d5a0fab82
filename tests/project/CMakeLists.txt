add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

weft_unit_test(package_test SOURCES package_test.cpp USES shell_test)
target_compile_definitions(package_test PRIVATE CONSUMER="${CMAKE_CURRENT_SOURCE_DIR}/consumer")
add_dependencies(package_test weft weft_mpi_abi)

# Never built here: this only tells clang-tidy how the consumer compiles.
add_executable(consumer_for_lint EXCLUDE_FROM_ALL consumer/with_cxx.cpp)
target_link_libraries(consumer_for_lint PRIVATE weft)

# The comparison with other libraries: here the other is Weft again, under a name that is not code.
set(timing ${PROJECT_SOURCE_DIR}/bench/libraries)
set(every_case pingpong strided exchange stream barrier bcast reduce allreduce allreduce_in_place
    allgather alltoall)
set(run ${PROJECT_BINARY_DIR}/bin/weft run -n 4)
add_library(idle_bcast MODULE EXCLUDE_FROM_ALL idle_bcast.c)
target_include_directories(idle_bcast PRIVATE ${PROJECT_SOURCE_DIR}/include/weft/mpi)
set_target_properties(idle_bcast PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                      C_VISIBILITY_PRESET default)
add_dependencies(exhaustive_programs idle_bcast)
expect_ending(compare.cases 0 "alltoall 40000 " ${run} $<TARGET_FILE:mpi_times> heap 5 ${every_case} 8 40000)
expect_ending(compare.no_such_case 1 "neither a case nor a size from 8 bytes to 1 GiB: pong"
              ${run} $<TARGET_FILE:mpi_times> heap 5 pong 8)
expect_ending(compare.wrong_result 1 "a wrong result in bcast"
              ${run} env LD_PRELOAD=$<TARGET_FILE:idle_bcast> $<TARGET_FILE:mpi_times> heap 5 bcast 8)
expect_ending(compare.report 0 "Over all 12 rows the mean ratio is" python3 -B ${timing}/compare.py
              --build ${PROJECT_BINARY_DIR} --output ${CMAKE_CURRENT_BINARY_DIR}/compared --suite start
              --rounds 1 --library "it's `false`" ${PROJECT_BINARY_DIR}/${WEFT_MPI_HOME})
set_tests_properties(compare.cases compare.no_such_case compare.wrong_result compare.report
                     PROPERTIES LABELS exhaustive PROCESSORS 4)
