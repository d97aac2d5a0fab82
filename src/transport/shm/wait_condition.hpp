#pragma once

#include <atomic>
#include <cstdint>

namespace weft::impl {

using SequenceNumber = std::uint64_t;
using Counter = std::atomic<SequenceNumber>;

/// A hash of a collective's signature and of all before it on its communicator, or 0 if unchecked.
/// Ranks with different hashes never take each other's data, so they wait and the watchdog finds
/// the mismatch.
using SignatureHash = std::uint64_t;

/// For a counter of a slot, which has room for a signature hash after it.
inline void publish_with_hash(Counter& counter, SequenceNumber sequence_number,
                              SignatureHash signature_hash) {
  (&counter)[1].store(signature_hash, std::memory_order_relaxed);
  counter.store(sequence_number, std::memory_order_release);
}

/// A counter's reaching a value, which is all that a run on a bank ever waits for.
struct WaitCondition {
  const Counter* counter = nullptr;
  SequenceNumber value = 0;
  SignatureHash signature_hash = 0;

  [[nodiscard]] bool is_reached() const {
    return counter->load(std::memory_order_acquire) >= value &&
           (signature_hash == 0 || counter[1].load(std::memory_order_relaxed) == signature_hash);
  }
};

}  // namespace weft::impl
