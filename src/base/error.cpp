#include "base/error.hpp"

// Clang finds no `format_to` in a libfmt that GCC has built. With this header it makes its own.
#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "base/resource_limits.hpp"

namespace weft::impl {

void throw_error(Errc code, const std::string& cause) { throw Error{code, cause}; }

void throw_system_error(const std::string& attempt, int reason) {
  throw Error{reason == ENOMEM ? Errc::memory : Errc::system,
              attempt + ": " + std::generic_category().message(reason) + advice_for(reason)};
}

}  // namespace weft::impl
