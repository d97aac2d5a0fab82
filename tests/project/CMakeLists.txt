add_test(NAME layering COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

weft_unit_test(package_test SOURCES package_test.cpp USES shell_test)
target_compile_definitions(package_test PRIVATE CONSUMER="${CMAKE_CURRENT_SOURCE_DIR}/consumer")
add_dependencies(package_test weft)
