# The loader puts this library in a namespace of its own, where anything that it linked would be
# loaded a second time. So it links nothing, not even a sanitizer's run time.
add_library(weft_audit MODULE elf_file.cpp memory.cpp redirect.cpp static_tls.cpp)
target_include_directories(weft_audit PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(weft_audit PRIVATE -ffreestanding -fno-exceptions -fno-stack-protector
                                          -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(weft_audit PRIVATE -nostdlib -fno-sanitize=all LINKER:--no-undefined)
set_target_properties(weft_audit PROPERTIES UNITY_BUILD OFF)
