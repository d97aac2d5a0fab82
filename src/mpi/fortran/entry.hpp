// What the generated entries are made of.
#pragma once

#include "mpi/fortran/arguments.hpp"
#include "mpi/fortran/by_hand.hpp"
#include "trace/caller.hpp"

#ifdef WEFT_FORTRAN_DESCRIPTORS
#include "mpi/fortran/sections.hpp"
#endif

#define WEFT_SITE __builtin_return_address(0)
/// The other name is weak, so that a profiling tool can take its place.
// NOLINTBEGIN(bugprone-macro-parentheses): `other` is declared
#define WEFT_ALSO_NAMED(name, other) \
  extern "C" WEFT_EXPORT decltype(name) other __attribute__((weak, alias(#name)))
// NOLINTEND(bugprone-macro-parentheses)

namespace weft::mpi::fortran {

/// Reports then name `site`, and not these bindings.
template <class Function, class... Arguments>
[[gnu::always_inline]] inline auto call_from(const void* site, Function* function,
                                             Arguments&&... arguments) {
  weft_caller = site;
  const auto result = function(std::forward<Arguments>(arguments)...);
  weft_caller = nullptr;  // not every function takes it
  return result;
}

/// In mpi_f08 the argument is optional.
inline void give(int* ierror, int code) {
  if (ierror != nullptr) *ierror = code;
}

}  // namespace weft::mpi::fortran
