// The one way to wait: spin briefly, then yield, then sleep on the doorbell.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/condition.hpp"
#include "base/doorbell.hpp"
#include "base/long_wait.hpp"

namespace weft::impl {

/// Tells the processor that this is a spin loop, which frees the core's other hardware thread.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Sleeps in the doorbell's place, for a process whose work also comes from a network.
class Sleeper {
 public:
  /// As `Doorbell::sleep`, and it may return early.
  virtual void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) = 0;

 protected:
  ~Sleeper() = default;
};

struct Patience {
  /// How long to poll before sleeping.
  std::chrono::nanoseconds before_sleep{};
  /// Ranks outnumber cores, so the one awaited may need this very core.
  bool crowded = true;
  /// Null where the doorbell is enough.
  Sleeper* sleeper = nullptr;
  /// If not 0, a rank with a core of its own yields after so many polls, not after a time.
  std::uint64_t polls_before_yield = 0;
  /// Null unless these are the waits of a program's threads.
  Minder* minder = nullptr;
};

/// Call `idle` after each look for work that found none, and `reset` after one that found some.
class Backoff {
 public:
  Backoff(Doorbell& doorbell, const Patience& patience, Describe describe = {})
      : doorbell_{doorbell}, patience_{patience}, describe_{describe} {}
  ~Backoff() {
    if (minder_ != nullptr) [[unlikely]] {
      minder_->on_wait_over();
    }
  }
  Backoff(const Backoff&) = delete;
  Backoff& operator=(const Backoff&) = delete;

  void idle() {
    if (++looks_ > eager_looks || patience_.crowded || patience_.polls_before_yield != 0)
      slow_down();
  }
  void reset() {
    looks_ = 0;
    phase_ = Phase::fresh;
  }
  /// In place of `idle`, after a look that another thread of this process stood in the way of.
  /// That one may need this core, and may leave work behind without ringing.
  void give_way();
  /// Whether the next `idle` may sleep, so that the look before it has to be a thorough one.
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
  const Patience& patience_;
  Describe describe_;
  std::uint64_t looks_ = 0;
  Phase phase_ = Phase::fresh;
  Doorbell::Ticket ticket_ = 0;
  /// The end of the last work.
  Clock::time_point since_;
  /// The first and the last look at the clock, which is 0 before the first.
  Clock::time_point began_;
  Clock::time_point latest_;
  Clock::time_point next_report_;
  /// Set once it has been told.
  Minder* minder_ = nullptr;
};

/// For what another thread of this process finishes soon, unless it has lost its core. So this
/// yields but never sleeps.
void spin_until(Condition done);

}  // namespace weft::impl
