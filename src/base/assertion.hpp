// Checks of Weft's own invariants, never of a user's input. Every build compiles them, and those
// with WEFT_ASSERTIONS run them.
#pragma once

namespace weft::impl {

inline constexpr bool has_assertions = WEFT_ASSERTIONS != 0;

[[noreturn, gnu::cold]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace weft::impl

#define WEFT_ASSERT(condition)                \
  (!weft::impl::has_assertions || (condition) \
       ? void()                               \
       : weft::impl::fail_assertion(#condition, __FILE__, __LINE__))
