// Ways of copying that beat `memcpy` on some processors. They need a cache line or more.
#pragma once

#include <cstddef>

namespace weft::impl {

/// With streaming stores, which need not take each line back from its last reader.
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t size);

/// Prefetches both buffers.
void copy_ahead(std::byte* to, const std::byte* from, std::size_t size);

}  // namespace weft::impl
