// What a context's callers and its engine thread know of each other, with no lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace weft::impl {

enum class Urgency : bool {
  casual,    ///< the engine finds it within a millisecond, which costs the caller no system call
  pressing,  ///< the engine is woken for it
};

class Attendance {
 public:
  /// Whether the engine looks in here. It changes only while the context is held.
  [[nodiscard]] bool is_attended() const { return is_attended_.load(); }

  // For callers.
  void arrive() {
    ++waiters_;
    count_visit();
  }
  /// Says whether the engine still looks in. If not, the caller has to summon it for what remains.
  bool depart() {
    --waiters_;
    return is_attended();
  }
  /// Racing callers may lose a count, which only matters roughly.
  void count_visit() { visits_.store(visits() + 1, std::memory_order_relaxed); }
  void summon(Urgency urgency) {
    is_attended_.store(true);
    if (urgency == Urgency::pressing) is_pressed_.store(true);
  }

  // For the engine.
  [[nodiscard]] bool has_waiter() const { return waiters_.load() != 0; }
  [[nodiscard]] std::uint32_t visits() const { return visits_.load(std::memory_order_relaxed); }
  /// Whether pressing work has come since the last call.
  bool take_pressure() { return is_pressed_.exchange(false); }
  /// Work may be left only to a waiter. That sees this store as it departs, or this sees it gone.
  void try_to_leave(bool has_work) {
    is_attended_.store(false);
    if (has_work && !has_waiter()) is_attended_.store(true);
  }

 private:
  std::atomic<bool> is_attended_ = false;
  std::atomic<bool> is_pressed_ = false;
  std::atomic<int> waiters_ = 0;
  std::atomic<std::uint32_t> visits_ = 0;
};

}  // namespace weft::impl
