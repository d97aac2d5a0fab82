#include "base/backoff.hpp"

#include <sched.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

// Even a rank with a core of its own yields after this, in case another job shares the core.
constexpr auto before_yield = 50us;
// A ringer may miss that the bell was armed while its work still sits in its store buffer. That
// window is a few hundred nanoseconds, so one short first sleep finds whatever was missed.
constexpr auto first_sleep = 1ms;
constexpr auto later_sleeps = 100ms;
// About as long as a thread on another core holds a context for a short message.
constexpr unsigned looks_at_other_thread = 64;

// A yield to a task that computes loses the core for that task's whole time slice, whereas a
// sleeper gets it back when it is woken. So once yields have been that slow, waits sleep instead
// for a while.
class Yields {
 public:
  using Clock = std::chrono::steady_clock;

  /// The time after the yield, if it has yielded.
  std::optional<Clock::time_point> try_yield(Clock::time_point now) {
    if (now < shunned_until_.load(std::memory_order_relaxed)) return std::nullopt;
    ::sched_yield();
    const Clock::time_point end = Clock::now();
    const unsigned number = count_.load(std::memory_order_relaxed) + 1;
    count_.store(number, std::memory_order_relaxed);
    // One slow yield may be an accident. The pause keeps the loss to a few percent.
    if (end - now >= slow && number - last_slow_.exchange(number) <= most_between_slow) {
      shunned_until_ = end + std::min<Clock::duration>(64 * (end - now), 1s);
    }
    return end;
  }

 private:
  static constexpr auto slow = 1500us;
  static constexpr unsigned most_between_slow = 8;

  std::atomic<Clock::time_point> shunned_until_{};
  std::atomic<unsigned> count_ = 2 * most_between_slow;
  std::atomic<unsigned> last_slow_ = 0;
};

constinit Yields yields;

void pause_or_yield(bool is_early) {
  if (is_early) return relax();
  ::sched_yield();
}

}  // namespace

void share_core() {
  if (!yields.try_yield(Yields::Clock::now())) std::this_thread::sleep_for(1us);
}

void spin_until(Condition done) {
  for (std::uint64_t looks = 0; !done(); ++looks) pause_or_yield(looks < looks_at_other_thread);
}

void Backoff::give_way() {
  if (may_sleep()) phase_ = Phase::polling;
  pause_or_yield(++looks_ < looks_at_other_thread && !wait_policy_.oversubscribed);
}

void Backoff::slow_down() {
  switch (phase_) {
    case Phase::fresh:
      since_ = Clock::now();
      phase_ = Phase::polling;
      return keep_polling();
    case Phase::polling:
      return keep_polling();
    case Phase::armed:
      return sleep(first_sleep);
    case Phase::asleep:
      return sleep(later_sleeps);
  }
}

void Backoff::keep_polling() {
  const std::uint64_t polls = wait_policy_.polls_before_yield;
  const bool is_due = wait_policy_.oversubscribed || (polls != 0 && looks_ >= polls);
  if (!is_due && looks_ % 32 != 1) return relax();
  const Clock::time_point now = Clock::now();
  note_time(now);
  const auto waited = now - since_;
  const bool should_yield = is_due || (polls == 0 && waited >= before_yield);
  if (waited < wait_policy_.before_sleep) {
    if (!should_yield) return;
    if (const auto resumed = yields.try_yield(now)) return note_time(*resumed);
  }
  ticket_ = doorbell_.arm();
  phase_ = Phase::armed;
}

void Backoff::sleep(std::chrono::nanoseconds limit) {
  limit = std::clamp<std::chrono::nanoseconds>(wait_policy_.deadline - Clock::now(), 0ns, limit);
  if (wait_policy_.sleeper != nullptr) {
    wait_policy_.sleeper->sleep(ticket_, limit);
  } else {
    doorbell_.sleep(ticket_, limit);
  }
  phase_ = Phase::asleep;
  if (doorbell_.has_rung(ticket_)) {
    // The ring may have been for another thread, which is no reason to spin again.
    ticket_ = doorbell_.arm();
    phase_ = Phase::armed;
  }
  note_time(Clock::now());
}

void Backoff::note_time(Clock::time_point now) {
  if (wait_policy_.long_wait_hook == nullptr) return;
  if (latest_ == Clock::time_point{}) {
    began_ = latest_ = now;
    next_report_ = now + LongWaitHook::long_enough;
  }
  wait_policy_.long_wait_hook->on_waited({now - std::exchange(latest_, now), now, since_},
                                         describe_);
  if (now < next_report_) return;
  next_report_ = now + later_sleeps;
  long_wait_hook_ = wait_policy_.long_wait_hook;
  long_wait_hook_->on_long_wait(began_, describe_);
}

}  // namespace weft::impl
