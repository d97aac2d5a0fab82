// Lets the engine's threads share out independent pieces of work that need no context.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/doorbell.hpp"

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
  void enlist(Doorbell& bell);
  /// Whether `share` can do better than a loop.
  [[nodiscard]] bool has_workers() const { return workers_.load(std::memory_order_relaxed) > 1; }

  /// Runs pieces 0 to `count` - 1, here and on idle threads, and returns when all have ended.
  void share(Work& work, std::size_t count);

  [[nodiscard]] bool needs_help() const { return unclaimed_.load() > 0; }
  void help();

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
