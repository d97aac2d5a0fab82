// What a context's callers and its engine thread know of each other, with no lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft::impl {

enum class Wake : bool {
  lazily,  ///< the engine finds the work within a millisecond; the caller makes no system call
  now,     ///< the engine is woken for the work
};

class ProgressState {
 public:
  /// Whether the engine progresses this context. This changes only while the context is held.
  [[nodiscard]] bool has_async_progress() const { return has_async_progress_.load(); }

  // For callers.
  void arrive() {
    ++waiters_;
    count_poll();
  }
  /// Says whether async progress is still on. If not, the caller has to wake the engine for any
  /// work that remains.
  bool depart() {
    --waiters_;
    return has_async_progress();
  }
  /// Racing callers may lose a count, which only matters roughly.
  void count_poll() { polls_.store(polls() + 1, std::memory_order_relaxed); }
  void wake_for(Wake wake) {
    has_async_progress_.store(true);
    if (wake == Wake::now) is_woken_.store(true);
  }

  // For the engine.
  [[nodiscard]] bool has_waiter() const { return waiters_.load() != 0; }
  [[nodiscard]] std::uint32_t polls() const { return polls_.load(std::memory_order_relaxed); }
  /// Whether work has come with `Wake::now` since the last call.
  bool take_wake() { return is_woken_.exchange(false); }
  /// Turns async progress off, unless that leaves work with no waiter. Either a departing waiter
  /// sees the first store and wakes the engine, or this thread sees that the waiter has gone.
  void try_to_leave(bool has_work) {
    has_async_progress_.store(false);
    if (has_work && !has_waiter()) has_async_progress_.store(true);
  }

 private:
  std::atomic<bool> has_async_progress_ = false;
  std::atomic<bool> is_woken_ = false;
  std::atomic<int> waiters_ = 0;
  std::atomic<std::uint32_t> polls_ = 0;
};

}  // namespace weft::impl
