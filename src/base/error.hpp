// Raising errors. The library throws `Error` with the cause alone; each API adds the name of the
// call and the rank at its edge.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <utility>

#include <weft/error.hpp>
#include <weft/types.hpp>

namespace weft::impl {

[[noreturn, gnu::cold]] void throw_error(Errc code, const std::string& cause);
[[noreturn, gnu::cold]] void throw_system_error(const std::string& attempt, int reason);

// Arguments go by value, so that a hot caller need not keep them in memory.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Errc code, fmt::format_string<Args...> format,
                                                 Args... args) {
  throw_error(code, fmt::format(format, std::move(args)...));
}

/// Fails with what was being tried, followed by the reason in `errno`.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail_system(fmt::format_string<Args...> format,
                                                        Args... args) {
  const int reason = errno;
  throw_system_error(fmt::format(format, std::move(args)...), reason);
}

/// What the exception that is being handled says of itself.
std::string current_cause();
/// The code of an `Error` or a lack of memory, and `otherwise` for any other exception.
Errc code_of(const std::exception& error, Errc otherwise);

/// Advice, starting with "; ", on which limit of a shell or a batch system may have caused this
/// `errno`. Empty if none may have.
std::string advice_for(int error);

// Assertions check Weft's own invariants, never a user's input. Every build compiles them, and
// those with WEFT_ASSERTIONS run them.
inline constexpr bool has_assertions = WEFT_ASSERTIONS != 0;

[[noreturn, gnu::cold]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace weft::impl

// Deriving from the integer's formatter would need fmt/format.h, which is slow to compile.
template <class Meaning, class Integer>
struct fmt::formatter<weft::Number<Meaning, Integer>> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(Integer value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", value);
  }
};

#define WEFT_ASSERT(condition)                \
  (!weft::impl::has_assertions || (condition) \
       ? void()                               \
       : weft::impl::fail_assertion(#condition, __FILE__, __LINE__))
