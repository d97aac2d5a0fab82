add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

weft_unit_test(package_test SOURCES package_test.cpp USES shell_test)
target_compile_definitions(package_test PRIVATE CONSUMER="${CMAKE_CURRENT_SOURCE_DIR}/consumer")
add_dependencies(package_test weft weft_mpi_abi)

# Never built here: this only tells clang-tidy how the consumer compiles.
add_executable(consumer_for_lint EXCLUDE_FROM_ALL consumer/with_cxx.cpp)
target_link_libraries(consumer_for_lint PRIVATE weft)
