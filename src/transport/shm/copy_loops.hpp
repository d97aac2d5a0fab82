// Ways of copying that beat `memcpy` on some processors. They need a cache line or more.
#pragma once

#include <chrono>
#include <cstddef>

namespace weft::impl {

/// With streaming stores, which need not take each line back from its last reader.
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t size);

/// What is streamed costs its reader too, who has to fetch it from memory.
inline std::chrono::nanoseconds with_cost_to_reader(std::chrono::nanoseconds streaming) {
  return streaming * 3 / 2;
}

/// Prefetches both buffers.
void copy_ahead(std::byte* to, const std::byte* from, std::size_t size);

}  // namespace weft::impl
