// The one way to wait: spin briefly, then yield, then sleep on the doorbell.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>

#include "base/doorbell.hpp"
#include "base/long_wait.hpp"

namespace weft::impl {

/// Borrows a callable that says whether a wait is over. Unlike `std::function` it never allocates.
class Condition {
 public:
  template <std::predicate Test>
    requires(!std::same_as<Test, Condition>)
  Condition(const Test& test)
      : test_{&test},
        call_{[](const void* held) -> bool { return (*static_cast<const Test*>(held))(); }} {}

  bool operator()() const { return call_(test_); }

 private:
  const void* test_;
  bool (*call_)(const void*);
};

/// Tells the processor that this is a spin loop, which frees the core's other hardware thread.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Sleeps in the doorbell's place, for a process whose work may also come from a network.
class Sleeper {
 public:
  /// As `Doorbell::sleep`, and it may return early.
  virtual void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) = 0;

 protected:
  ~Sleeper() = default;
};

struct WaitPolicy {
  /// Whether a wait starts with some microseconds of polling, in which a peer may well answer.
  [[nodiscard]] bool spins() const {
    return !oversubscribed && polls_before_yield == 0 && before_sleep != before_sleep.zero();
  }

  /// How long to poll before sleeping.
  std::chrono::nanoseconds before_sleep{};
  /// Ranks outnumber cores, so the awaited rank may need this very core.
  bool oversubscribed = true;
  /// Null where the doorbell is enough.
  Sleeper* sleeper = nullptr;
  /// If not 0, a rank with a core of its own yields after so many polls, not after a time.
  std::uint64_t polls_before_yield = 0;
  /// Null unless these are the waits of a program's threads.
  LongWaitHook* long_wait_hook = nullptr;
  /// No sleep lasts beyond it.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

/// Call `idle` after each poll that found no work, and `reset` after each that found some.
class Backoff {
 public:
  Backoff(Doorbell& doorbell, const WaitPolicy& wait_policy, Describe describe = {})
      : doorbell_{doorbell}, wait_policy_{wait_policy}, describe_{describe} {}
  ~Backoff() {
    if (long_wait_hook_ != nullptr) [[unlikely]] {
      long_wait_hook_->on_wait_over();
    }
  }
  Backoff(const Backoff&) = delete;
  Backoff& operator=(const Backoff&) = delete;

  void idle() {
    if (++looks_ > eager_looks || wait_policy_.oversubscribed ||
        wait_policy_.polls_before_yield != 0)
      slow_down();
  }
  void reset() {
    looks_ = 0;
    phase_ = Phase::fresh;
  }
  /// In place of `idle`, after a poll that found another thread of this process in the way. That
  /// thread may need this core, and may leave work behind without ringing the doorbell.
  void give_way();
  /// Whether the next `idle` may sleep, so that the poll before it has to be thorough.
  [[nodiscard]] bool may_sleep() const { return phase_ >= Phase::armed; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase : std::uint8_t { fresh, polling, armed, asleep };

  /// Enough for a reply that is already on its way to arrive without a look at the clock.
  static constexpr std::uint64_t eager_looks = 256;

  void slow_down();
  void keep_polling();
  void sleep(std::chrono::nanoseconds limit);
  void note_time(Clock::time_point now);

  Doorbell& doorbell_;
  const WaitPolicy& wait_policy_;
  Describe describe_;
  std::uint64_t looks_ = 0;
  Phase phase_ = Phase::fresh;
  Doorbell::Ticket ticket_ = 0;
  /// The end of the last work.
  Clock::time_point since_;
  /// This wait's first and latest clock readings. Both are 0 before the first.
  Clock::time_point began_;
  Clock::time_point latest_;
  Clock::time_point next_report_;
  /// Set once the hook has been told of this wait.
  LongWaitHook* long_wait_hook_ = nullptr;
};

/// Lets the other threads of this core run, for a caller that polls and cannot sleep on the
/// doorbell.
void share_core();

/// Waits for work that another thread of this process finishes soon, unless that thread has lost
/// its core. So this yields but never sleeps.
void spin_until(Condition done);

}  // namespace weft::impl
