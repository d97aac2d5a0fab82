# `weft run --shared-heap` loads this into every process of a job, so it needs nothing but libc.
add_library(weft_heap MODULE malloc.cpp)
target_include_directories(weft_heap PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(weft_heap PRIVATE -fno-builtin -fno-exceptions -fno-sanitize=all)
target_link_options(weft_heap PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:--no-undefined)
target_link_libraries(weft_heap PRIVATE ${CMAKE_DL_LIBS})
