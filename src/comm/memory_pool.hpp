// Memory that the node's other ranks can map, and that the network has registered.
#pragma once

#include <cstddef>
#include <memory>

namespace weft::impl {

/// Its contents are unspecified. `alignment` is a power of two. No context may be held.
[[nodiscard]] std::byte* pool_allocate(std::size_t size, std::size_t alignment = 1);
/// For a caller that holds a context. The memory is registered when it is first used.
[[nodiscard]] std::byte* pool_allocate_unregistered(std::size_t size, std::size_t alignment = 1);
/// Says whether that block was in use. Any thread may call it, also after the job has ended.
bool pool_release(const void* start) noexcept;

struct ReleaseToPool {
  void operator()(std::byte* start) const noexcept { pool_release(start); }
};
using PoolBlock = std::unique_ptr<std::byte, ReleaseToPool>;

}  // namespace weft::impl
