// Lets the engine's threads share out independent pieces of work that need no context.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/backoff.hpp"

namespace weft::impl {

class ThreadPool {
 public:
  /// The pieces must not throw.
  class Work {
   public:
    virtual void run_piece(std::size_t index) noexcept = 0;

   protected:
    ~Work() = default;
  };

  /// A shorter copy ends before another thread has woken.
  static constexpr std::size_t worth_sharing = 64 << 10;

  /// Adds a thread that calls `help` when this bell rings.
  void enlist(Doorbell& bell) {
    const std::lock_guard lock{mutex_};
    bells_.push_back(&bell);
    ++workers_;
  }
  /// Whether `share` can do better than a loop.
  [[nodiscard]] bool has_workers() const { return workers_.load(std::memory_order_relaxed) > 1; }

  /// Runs pieces 0 to `count` - 1, here and on idle threads, and returns when all have ended.
  void share(Work& work, std::size_t count) {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock || count < 2) {
      for (std::size_t index = 0; index < count; ++index) work.run_piece(index);
      return;
    }
    work_ = &work;
    unfinished_ = count;
    unclaimed_ = count;
    for (Doorbell* const bell : bells_) bell->ring_in_order();
    help();
    spin_until([&] { return unfinished_.load() == 0; });
  }

  [[nodiscard]] bool needs_help() const { return unclaimed_.load() > 0; }
  // Holding a piece keeps `share` from returning, so the work is read only after the claim.
  void help() {
    for (std::size_t left = unclaimed_.load(); left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      work_->run_piece(left - 1);
      --unfinished_;
      left = unclaimed_.load();
    }
  }

 private:
  /// Held for a whole `share`. A thread that finds it taken works alone.
  std::mutex mutex_;
  std::vector<Doorbell*> bells_;
  std::atomic<std::size_t> workers_ = 0;
  Work* work_ = nullptr;
  std::atomic<std::size_t> unclaimed_ = 0;
  std::atomic<std::size_t> unfinished_ = 0;
};

}  // namespace weft::impl
