// The functions of an ABI's library. Each jumps to its definition in the core library, which so
// sees the program's own return address. No compiler promises a tail call, hence the assembly.
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/stringize.hpp>

#include "function_names.hpp"

// An indirect call must land on a marker where the processor checks that. Elsewhere it is a no-op.
#if defined(__x86_64__)
#define WEFT_JUMP(target) "endbr64; jmp " target "@PLT"
#elif defined(__aarch64__)
#define WEFT_JUMP(target) "hint 34; b " target
#else
#error "Weft has no stubs for this processor"
#endif

// The MPI_ name is weak, so that a profiling tool can take its place.
asm(".pushsection .text; .p2align 4; .cfi_startproc\n"
    ".irp name, " WEFT_FUNCTION_NAMES "\n"
    ".weak \\name; .type \\name, %function; .globl P\\name; .type P\\name, %function\n"
    ".p2align 4; \\name: P\\name: " WEFT_JUMP(BOOST_PP_STRINGIZE(WEFT_ABI_PREFIX) "\\name") "\n"
    ".size \\name, . - \\name; .size P\\name, . - P\\name\n"
    ".endr\n"
    ".cfi_endproc; .popsection");

extern "C" void BOOST_PP_CAT(WEFT_ABI_PREFIX, load)();

[[gnu::constructor]] static void load_bindings() { BOOST_PP_CAT(WEFT_ABI_PREFIX, load)(); }
