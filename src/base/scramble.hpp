#pragma once

#include <cstdint>

namespace weft::impl {

/// Mixes a word's bits. Different words give different results.
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
  return word ^ word >> 29;
}

}  // namespace weft::impl
