// The errors that only windows have.
#pragma once

#include <string>

#include "base/error.hpp"

namespace weft::impl::window {

/// Each is one MPI error class.
enum class Fault { synchronization, range, displacement, attachment, flavor, sharing };

struct WindowError : Error {
  WindowError(Fault kind, const std::string& cause) : Error{Errc::argument, cause}, fault{kind} {}

  Fault fault;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Fault fault, fmt::format_string<Args...> format,
                                                   Args... args) {
  throw WindowError{fault, fmt::format(format, std::move(args)...)};
}

}  // namespace weft::impl::window
