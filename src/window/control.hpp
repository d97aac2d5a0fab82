// What the ranks of a node share about one rank's window. Zeroed bytes are a valid start.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/backoff.hpp"
#include "process/process_table.hpp"
#include "transport/shm/shared_file.hpp"

namespace weft::impl::window {

/// Held by whoever accumulates into a rank's memory, for a bounded piece of work and never across
/// a wait. It is the one thing that makes accumulates atomic, whatever their size, type and route.
class UpdateLock {
 public:
  /// How a lock records its holder. It means the same in every job, and is never `nobody`.
  using Mark = std::uint32_t;
  static Mark mark_of(Process process) {
    const auto [job, rank] = processes().name_of(process);
    return static_cast<Mark>(job + rank) | Mark{1} << 31;
  }

  void lock() {
    if (!try_take_from(nobody)) [[unlikely]] {
      spin_until([&] {
        const Mark holder = holder_.load(std::memory_order_relaxed);
        return (holder == nobody || is_lost(holder)) && try_take_from(holder);
      });
    }
  }
  void unlock() { holder_.store(nobody, std::memory_order_release); }

  /// Waiters break a lock whose holder is lost.
  static inline constinit std::atomic<Mark> own_mark = 0;

 private:
  static constexpr Mark nobody = 0;

  static bool is_lost(Mark holder) {
    return count_losses() != 0 && std::ranges::any_of(list_losses(), [&](const Loss& loss) {
             return mark_of(loss.process) == holder;
           });
  }
  bool try_take_from(Mark holder) {
    return holder_.compare_exchange_strong(holder, own_mark.load(std::memory_order_relaxed),
                                           std::memory_order_acquire);
  }

  std::atomic<Mark> holder_;
};

enum class LockKind : std::uint8_t {
  exclusive,
  shared,
  /// Shared, and it passes the queue. Ranks that lock all targets do so in any order, and would
  /// deadlock if each waited behind a writer who waits for another.
  passing,
};

/// The lock of passive-target epochs. Waiters are admitted in order, so that a rank which polls
/// under the lock cannot keep out the rank that it is waiting for.
class EpochLock {
 public:
  using Ticket = std::uint32_t;

  bool try_take(LockKind kind) {
    return (kind == LockKind::passing || next_ == serving_) && enter(kind);
  }

  /// `try_take_in_turn` must follow until it succeeds.
  Ticket join_queue(LockKind kind) {
    ++waiters_;
    return kind == LockKind::passing ? 0 : next_++;
  }
  /// After this succeeds, and after `release`, the waiters have to be woken.
  bool try_take_in_turn(LockKind kind, Ticket ticket) {
    const bool is_queued = kind != LockKind::passing;
    if ((is_queued && serving_ != ticket) || !enter(kind)) return false;
    if (is_queued) ++serving_;
    --waiters_;
    return true;
  }

  void release(LockKind kind) { holders_ -= weight_of(kind); }
  [[nodiscard]] bool has_waiters() const { return waiters_ != 0; }

 private:
  static constexpr std::uint32_t writer = 1U << 31;

  static std::uint32_t weight_of(LockKind kind) { return kind == LockKind::exclusive ? writer : 1; }

  bool enter(LockKind kind) {
    std::uint32_t seen = holders_;
    while (kind == LockKind::exclusive ? seen == 0 : seen != writer) {
      if (holders_.compare_exchange_weak(seen, seen + weight_of(kind))) return true;
    }
    return false;
  }

  std::atomic<std::uint32_t> holders_;
  std::atomic<std::uint32_t> waiters_;
  std::atomic<Ticket> next_;
  std::atomic<Ticket> serving_;
};

struct Control {
  alignas(line_pair) UpdateLock updates;
  alignas(line_pair) EpochLock epochs;
  /// How many access epochs origins have completed here, ever.
  std::atomic<std::uint64_t> completions;
};

}  // namespace weft::impl::window
