// The rules of ownership, which assertions check:
//
// 1. A context's endpoints, matching queues, requests and tasks belong to the thread that holds it.
//    Other threads read only a request's state, and counters that are marked as safe.
// 2. A thread holds at most one context, so the locks have no order to keep.
// 3. A thread that holds a context neither waits for a peer nor runs the program's code.
#pragma once

#include <atomic>

#include "base/backoff.hpp"
#include "base/error.hpp"

namespace weft::impl {

/// Gives a context one owner at a time, for one uncontended atomic.
class ContextLock {
 public:
  // Until the lock is enabled only one thread uses the context, and locking costs nothing.
  /// For any number of callers. If the lock was not enabled, the sole caller must not be holding
  /// it.
  void enable_for_good() {
    WEFT_ASSERT(enabled_ || !is_held_here());
    if (!enabled_) enabled_ = true;
    if (!is_permanent_) is_permanent_ = true;
  }
  /// Called by the holder, before an engine thread starts to use the context.
  void enable_while_held() {
    WEFT_ASSERT(is_held_here());
    if (enabled_) return;
    held_.store(true, std::memory_order_relaxed);
    enabled_ = true;
  }
  /// For the sole caller, once the engine has left. The lock must be held, and is released.
  void disable() {
    enabled_ = false;
    unlock();
  }
  [[nodiscard]] bool is_enabled() const { return enabled_; }
  [[nodiscard]] bool is_permanent() const { return is_permanent_; }

  // Only for assertions: other builds do not keep track.
  [[nodiscard]] bool is_held_here() const { return held_here_ == this; }
  [[nodiscard]] static bool is_any_held_here() { return held_here_ != nullptr; }

  void lock() {
    WEFT_ASSERT(!is_any_held_here());
    if (enabled_ && held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      queue_up();
    }
    if constexpr (has_assertions) held_here_ = this;
  }

  /// For threads that only poll. They stand back for those that bring new work.
  bool try_lock() {
    WEFT_ASSERT(!is_any_held_here());
    if (enabled_ && (queued_.load(std::memory_order_relaxed) != 0 || !try_take())) return false;
    if constexpr (has_assertions) held_here_ = this;
    return true;
  }

  void unlock() {
    WEFT_ASSERT(is_held_here());
    if constexpr (has_assertions) held_here_ = nullptr;
    held_.store(false, std::memory_order_release);
  }

 private:
  bool try_take() {
    return !held_.load(std::memory_order_relaxed) &&
           !held_.exchange(true, std::memory_order_acquire);
  }
  [[gnu::noinline]] void queue_up() {
    ++queued_;
    spin_until([this] { return try_take(); });
    --queued_;
  }

  static inline constinit thread_local const ContextLock* held_here_ = nullptr;

  bool enabled_ = false;
  bool is_permanent_ = false;
  std::atomic<bool> held_ = false;
  std::atomic<int> queued_ = 0;
};

/// Lets go of a held lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(ContextLock& lock) : lock_{lock} { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  ContextLock& lock_;
};

}  // namespace weft::impl
