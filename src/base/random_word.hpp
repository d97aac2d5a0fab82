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

}  // namespace weft::impl
