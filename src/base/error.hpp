// Raising errors. The library throws `Error` with the cause alone; each API adds the name of the
// call and the rank at its edge.
#pragma once

#include <weft/error.hpp>
#include <weft/types.hpp>

#include <fmt/format.h>  // core.h only declares the formatters that others derive from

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

template <class Meaning, class Integer>
struct fmt::formatter<weft::Number<Meaning, Integer>> : fmt::formatter<Integer> {};
