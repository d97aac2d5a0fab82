#pragma once

#include <string_view>

namespace weft::impl {

/// The release, as `major.minor.patch`.
inline constexpr std::string_view version = WEFT_VERSION;

}  // namespace weft::impl
