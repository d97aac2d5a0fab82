#include "base/error.hpp"

// Clang finds no `format_to` in a libfmt that GCC has built. With this header it makes its own.
#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "base/resource_limits.hpp"

namespace weft::impl {

void throw_error(Errc code, fmt::string_view format, fmt::format_args args) {
  throw Error{code, fmt::vformat(format, args)};
}

void throw_system_error(fmt::string_view format, fmt::format_args args) {
  const int reason = errno;
  throw Error{reason == ENOMEM ? Errc::memory : Errc::system,
              fmt::vformat(format, args) + ": " + std::generic_category().message(reason) +
                  advice_for(reason)};
}

}  // namespace weft::impl
