#pragma once

#include <atomic>
#include <cstdint>

namespace weft::impl {

using Tick = std::uint64_t;
using Counter = std::atomic<Tick>;

/// A counter's reaching a value, which is all that a run on a bank ever waits for.
struct Milestone {
  const Counter* counter = nullptr;
  Tick value = 0;

  [[nodiscard]] bool is_reached() const {
    return counter->load(std::memory_order_acquire) >= value;
  }
};

}  // namespace weft::impl
