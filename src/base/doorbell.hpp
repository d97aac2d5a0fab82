#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace weft::impl {

/// What a process sleeps on, and every source of work for it rings. It may lie in shared memory,
/// where zeroed bytes are a valid one.
class Doorbell {
 public:
  using Ticket = std::uint32_t;

  /// One load, unless a thread is asleep. No fence orders it after the work that it announces,
  /// because that would stall every send; `Backoff` makes up for it.
  void ring() {
    if ((word_.load(std::memory_order_relaxed) & armed) != 0) [[unlikely]] {
      wake();
    }
  }

  /// As `ring`, for work that a sequentially consistent store has announced. It is never missed.
  void ring_in_order() {
    if ((word_.load() & armed) != 0) wake();
  }

  /// Asks to be rung. Look for work once more between this and `sleep`.
  Ticket arm() { return word_.fetch_or(armed) | armed; }
  [[nodiscard]] bool has_rung(Ticket ticket) const {
    return word_.load(std::memory_order_acquire) != ticket;
  }
  /// Returns once it has rung since `arm`, or after `limit`.
  void sleep(Ticket ticket, std::chrono::nanoseconds limit);

  /// From now on a ring writes to this pipe of the calling process, for a sleeper that has other
  /// descriptors to watch. `sleep` no longer serves. Called by the owner while it is awake.
  void divert_to(int pipe);

 private:
  // The other bits count rings, so that a thread which arms anew cannot hide one from another.
  static constexpr std::uint32_t armed = 1;

  void wake();
  void write_to_pipe() const;

  std::atomic<std::uint32_t> word_{0};
  /// The process that has the pipe, or 0.
  std::atomic<int> listener_{0};
  int pipe_ = 0;
  std::uint64_t pipe_inode_ = 0;
};

}  // namespace weft::impl
