// Defines each function in the ABI's extensions.def. It links, and gives
// MPI_ERR_UNSUPPORTED_OPERATION through the error handler for calls that concern no object.
#include "mpi/entry.hpp"

#if __has_include("extensions.def")

namespace weft::mpi {
namespace {

[[gnu::noinline]] int raise_unsupported(const char* call) {
  return guard<When::any_time>(
      call, [] { fail(MPI_ERR_UNSUPPORTED_OPERATION, "Weft does not provide this function"); });
}

}  // namespace

#define ABSENT(name) \
  extern "C" WEFT_EXPORT int WEFT_MPI_PRIVATE(name)() { return raise_unsupported(#name); }

#include "extensions.def"

}  // namespace weft::mpi

#endif
