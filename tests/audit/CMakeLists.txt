# The drop-in in a cross build, whose loader has rules of its own. tests/cli has the native tests.
# The audit library is copied next to a stand-in for Weft.

set(here ${CMAKE_CURRENT_BINARY_DIR})

function(stand_in target name version)
  add_library(${target} SHARED stand_in.c)
  target_compile_definitions(${target} PRIVATE NAME="${name}")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${here})
endfunction()
stand_in(stand_in_for_weft weft 0)
stand_in(stand_in_for_mpich mpi 12)

add_executable(drop_in drop_in.c)
target_link_libraries(drop_in PRIVATE stand_in_for_mpich ${CMAKE_DL_LIBS})
add_custom_target(drop_in_auditor ALL COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:weft_audit> ${here})
add_dependencies(drop_in_auditor drop_in stand_in_for_weft weft_audit)

add_test(NAME drop_in.without COMMAND drop_in mpi)
add_test(NAME drop_in.with COMMAND drop_in weft)
# LD_AUDIT itself would also apply to the emulator.
set_tests_properties(drop_in.with PROPERTIES ENVIRONMENT QEMU_SET_ENV=LD_AUDIT=./libweft_audit.so)
