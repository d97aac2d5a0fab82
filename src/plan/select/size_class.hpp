// Calls of nearly one size choose alike, and can share a schedule.
#pragma once

#include <bit>
#include <cstddef>

namespace weft::impl {

/// The next of 0, 8, 12, 16, 24, 32, 48 and so on.
constexpr std::size_t size_class_of(std::size_t bytes) {
  if (bytes <= 8) return bytes == 0 ? 0 : 8;
  const std::size_t power = std::size_t{1} << std::bit_width(bytes - 1);
  return bytes <= power / 4 * 3 ? power / 4 * 3 : power;
}

}  // namespace weft::impl
