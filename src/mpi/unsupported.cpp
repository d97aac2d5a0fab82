// Defines each function in unsupported.def.
#include <boost/preprocessor/repetition/repeat.hpp>

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

constexpr const char* not_provided = "Weft does not provide this function";

/// Every argument of an MPI function is an integer or a pointer, and so takes one word.
using Word = std::uintptr_t;

[[gnu::noinline]] int raise_unsupported(const char* call, MPI_Comm comm) {
  return guard<When::any_time>(
      call, [] { fail(MPI_ERR_UNSUPPORTED_OPERATION, "{}", not_provided); },
      [&] { return Comm::table.find(comm); });
}

[[gnu::noinline]] int unsupported_code(const char* call) {
  return code_with_text(MPI_ERR_UNSUPPORTED_OPERATION, fmt::format("{}: {}", call, not_provided));
}

}  // namespace

#define WEFT_DEFINE(name, result, ...) \
  extern "C" WEFT_EXPORT int WEFT_MPI_PRIVATE(name)(__VA_ARGS__) { return result; }
#define WEFT_SKIPPED(z, index, unused) Word,

#define AREA(title)
#define ABSENT(name) WEFT_DEFINE(name, raise_unsupported(#name, MPI_COMM_NULL), void)
#define ABSENT_QUIETLY(name) WEFT_DEFINE(name, unsupported_code(#name), void)
#define ABSENT_ON(name, position)                   \
  WEFT_DEFINE(name, raise_unsupported(#name, comm), \
              BOOST_PP_REPEAT(position, WEFT_SKIPPED, ) MPI_Comm comm)

#include "mpi/unsupported.def"
#if __has_include("extensions.def")
#include "extensions.def"
#endif

}  // namespace weft::mpi
