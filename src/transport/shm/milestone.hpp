#pragma once

#include <atomic>
#include <cstdint>

namespace weft::impl {

using Tick = std::uint64_t;
using Counter = std::atomic<Tick>;

/// A hash of a collective's signature and of all before it on its communicator, or 0 if unchecked.
/// What ranks with different seals send each other is never taken, so they wait and are found out.
using Seal = std::uint64_t;

/// For a counter of a slot, which has room for a seal after it.
inline void publish_sealed(Counter& counter, Tick tick, Seal seal) {
  (&counter)[1].store(seal, std::memory_order_relaxed);
  counter.store(tick, std::memory_order_release);
}

/// A counter's reaching a value, which is all that a run on a bank ever waits for.
struct Milestone {
  const Counter* counter = nullptr;
  Tick value = 0;
  Seal seal = 0;

  [[nodiscard]] bool is_reached() const {
    return counter->load(std::memory_order_acquire) >= value &&
           (seal == 0 || counter[1].load(std::memory_order_relaxed) == seal);
  }
};

}  // namespace weft::impl
