#pragma once

#include <string_view>

namespace weft::impl {

/// Writes all of `bytes`, waiting for room if need be. On failure returns false and sets `errno`.
bool write_all(int descriptor, std::string_view bytes);

}  // namespace weft::impl
