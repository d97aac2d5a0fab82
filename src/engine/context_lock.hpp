#pragma once

#include <atomic>

namespace weft::impl {

/// Gives a context one owner at a time, for one uncontended atomic. Nobody waits for a peer or
/// runs a user's code while holding it.
class ContextLock {
 public:
  /// Until this is called there is only one caller, and locking costs nothing.
  void enable() {
    if (!enabled_) enabled_ = true;
  }
  [[nodiscard]] bool is_enabled() const { return enabled_; }

  void lock() {
    if (enabled_ && held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      queue_up();
    }
  }

  /// For threads that only poll. They stand back for those that bring new work.
  bool try_lock() {
    return !enabled_ || (queued_.load(std::memory_order_relaxed) == 0 && try_take());
  }

  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  bool try_take() {
    return !held_.load(std::memory_order_relaxed) &&
           !held_.exchange(true, std::memory_order_acquire);
  }
  void queue_up();

  bool enabled_ = false;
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
