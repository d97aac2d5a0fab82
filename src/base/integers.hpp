// Integers for keys, hashes and counts.
#pragma once

#include <sys/random.h>

#include <cstdint>

#include "base/error.hpp"

namespace weft::impl {

/// From the kernel, so it is fit for a secret.
inline std::uint64_t random_word() {
  std::uint64_t word = 0;
  if (::getrandom(&word, sizeof word, 0) != sizeof word) fail_system("cannot draw a random number");
  return word;
}

/// Mixes a word's bits. Different words give different results.
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
  return word ^ word >> 29;
}

/// Where a count that wraps around starts: so many steps before it does. A fault in the wrapping
/// then shows in the first second of every job, and not after days.
constexpr std::uint32_t before_wrap(std::uint32_t steps) { return 0U - steps; }

}  // namespace weft::impl
