// The time by which the launcher's limits run, and waiting for descriptors until a deadline.
#pragma once

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <span>

#include "base/error.hpp"
#include "base/running_time.hpp"

namespace weft::cli {

using Time = impl::RunningTime::Clock::time_point;
inline constexpr Time never = Time::max();

/// Stands still while this process is suspended. It keeps time only while a deadline is awaited.
class Clock {
 public:
  Time now() { return last_reading_ = Time{running_.elapsed() - skipped_}; }

  /// Leaves out the time since the last reading.
  void skip() { skipped_ = running_.elapsed() - last_reading_.time_since_epoch(); }

  /// Returns when one of `watched` is ready, at `deadline`, or sooner.
  void poll_until(std::span<pollfd> watched, Time deadline) {
    constexpr long longest_sleep = impl::RunningTime::longest_step.count() / 2;
    const long left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now()).count();
    const long timeout = deadline == never ? -1 : std::clamp(left, 0L, longest_sleep);
    if (::poll(watched.data(), watched.size(), static_cast<int>(timeout)) < 0 && errno != EINTR) {
      impl::fail_system("cannot wait for the ranks");
    }
  }

 private:
  impl::RunningTime running_;
  Time::duration skipped_{};
  Time last_reading_;
};

}  // namespace weft::cli
