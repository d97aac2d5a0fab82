#pragma once

#include <string_view>

namespace weft::impl {

/// Writes all of `bytes`, waiting for room if need be. On failure returns false and sets `errno`.
/// `on_progress` is called whenever some bytes have been written.
bool write_all(int descriptor, std::string_view bytes, void (*on_progress)() = nullptr);

}  // namespace weft::impl
