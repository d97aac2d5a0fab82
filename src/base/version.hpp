#pragma once

#include <string_view>

namespace weft::impl {

/// The release, as `major.minor.patch`.
extern const std::string_view version;

}  // namespace weft::impl
