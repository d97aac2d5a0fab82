// A constant table of which each node holds one copy, in its shared file.
#pragma once

#include <memory>
#include <span>

#include <weft/detail/callable.hpp>

#include "comm/communicator.hpp"

namespace weft::impl::lending {

struct Table {
  /// Mapped read-only; null if it is empty.
  std::shared_ptr<const std::byte> start;
  std::size_t size = 0;
};

/// Collective. Only the root's `count` and `fill` matter. It fails on all ranks or on none.
Table share_table(Communicator& ranks, Rank root, std::size_t count, std::size_t value_size,
                  const detail::Callable<void(std::span<std::byte>)>& fill);

}  // namespace weft::impl::lending
