# With WEFT_SANITIZE=fuzzer-no-link these are libFuzzer's, and else they replay their corpus.
add_library(fuzz_replay STATIC replay.cpp)
target_include_directories(fuzz_replay PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                               ${PROJECT_SOURCE_DIR}/include)
add_custom_target(fuzzers)

function(add_fuzzer name layer)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_${name} PRIVATE ${layer})
  add_dependencies(fuzzers fuzz_${name})
  if(WEFT_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_compile_options(fuzz_${name} PRIVATE -O0)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endfunction()

add_fuzzer(descriptors weft_message)
add_fuzzer(frames weft_message)
add_fuzzer(pmi weft_cli)
add_fuzzer(settings weft_plan)
