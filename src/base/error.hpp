// Raising errors. The library throws `Error` with the cause alone; each API adds the name of the
// call and the rank at its edge.
#pragma once

#include <weft/error.hpp>
#include <weft/types.hpp>

#include <fmt/core.h>

namespace weft::impl {

[[noreturn, gnu::cold]] void throw_error(Errc code, fmt::string_view format, fmt::format_args args);
[[noreturn, gnu::cold]] void throw_system_error(fmt::string_view format, fmt::format_args args);

// Arguments go by value, so that a hot caller need not keep them in memory.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Errc code, fmt::format_string<Args...> format,
                                                 Args... args) {
  throw_error(code, format, fmt::make_format_args(args...));
}

/// Fails with what was being tried, followed by the reason in `errno`.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail_system(fmt::format_string<Args...> format,
                                                        Args... args) {
  throw_system_error(format, fmt::make_format_args(args...));
}

}  // namespace weft::impl

// Deriving from the integer's formatter would need fmt/format.h, which is slow to compile.
template <class Meaning, class Integer>
struct fmt::formatter<weft::Number<Meaning, Integer>> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(Integer value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", value);
  }
};
