#pragma once

#include <cstdlib>
#include <string_view>

namespace weft::impl {

/// Of the environment. Empty if it is not set.
inline std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace weft::impl
