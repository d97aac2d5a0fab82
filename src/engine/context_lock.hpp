#pragma once

#include <atomic>

namespace weft::impl {

/// Gives a context one owner at a time, for one uncontended atomic. Nobody waits for a peer or
/// runs a user's code while holding it.
class ContextLock {
 public:
  // Until it is enabled only one thread comes here, and locking costs nothing.
  /// For any number of callers. The one so far must not be holding it.
  void enable_for_good() {
    if (!enabled_) enabled_ = true;
    if (!is_permanent_) is_permanent_ = true;
  }
  /// For an engine thread that is about to come.
  void enable_while_held() {
    if (enabled_) return;
    held_.store(true, std::memory_order_relaxed);
    enabled_ = true;
  }
  /// For the one caller, once the engine has left. It must be held, and then is not.
  void disable() {
    enabled_ = false;
    unlock();
  }
  [[nodiscard]] bool is_enabled() const { return enabled_; }
  [[nodiscard]] bool is_permanent() const { return is_permanent_; }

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
