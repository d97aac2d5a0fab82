// The functions of an ABI's library. Each jumps to its definition in the core library, which so
// sees the program's own return address. No compiler promises a tail call, hence the assembly.
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/stringize.hpp>

#include <weft/export.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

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
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings to be joined
#define WEFT_STUBS(names, exported, defined) \
  asm(".pushsection .text; .p2align 4; .cfi_startproc\n"                                      \
      ".irp name, " names "\n"                                                                \
      ".weak " exported "; .type " exported ", %function\n"                                   \
      ".globl P" exported "; .type P" exported ", %function\n"                                \
      ".p2align 4; " exported ": P" exported ": "                                             \
      WEFT_JUMP(BOOST_PP_STRINGIZE(WEFT_ABI_PREFIX) defined) "\n"                             \
      ".size " exported ", . - " exported "; .size P" exported ", . - P" exported "\n"        \
      ".endr\n"                                                                               \
      ".cfi_endproc; .popsection")
// NOLINTEND(bugprone-macro-parentheses)

WEFT_STUBS(WEFT_FUNCTION_NAMES, "\\name", "\\name");

#ifdef WEFT_OPEN_MPI_ABI
// In Open MPI 4.1 the persistent collectives are an extension.
WEFT_STUBS(
    "Allgather,Allgatherv,Allreduce,Alltoall,Alltoallv,Alltoallw,Barrier,Bcast,Exscan,Gather,"
    "Gatherv,"
    "Neighbor_allgather,Neighbor_allgatherv,Neighbor_alltoall,Neighbor_alltoallv,Neighbor_"
    "alltoallw,"
    "Reduce,Reduce_scatter,Reduce_scatter_block,Scan,Scatter,Scatterv",
    "MPIX_\\name\\()_init", "MPI_\\name\\()_init");
#endif

extern "C" {
void BOOST_PP_CAT(WEFT_ABI_PREFIX, load)();

/// Every ABI's library defines it. So it is that of the library to which MPI's names are bound.
WEFT_EXPORT const char* weft_abi_name = WEFT_ABI_NAME;
}

[[gnu::constructor]] static void load_bindings() {
  if (std::strcmp(weft_abi_name, WEFT_ABI_NAME) != 0) {
    std::fprintf(stderr,
                 "weft: %s loads parts that were built for %s and for %s, and all would call the "
                 "first: build them for one MPI\n",
                 program_invocation_short_name, weft_abi_name, WEFT_ABI_NAME);
    std::_Exit(1);
  }
  BOOST_PP_CAT(WEFT_ABI_PREFIX, load)();
}
