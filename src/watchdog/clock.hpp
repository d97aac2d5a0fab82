// The clock for all the watchdog's timeouts. It stands still while this process is stopped, so that
// a scheduler may suspend a job at any moment.
#pragma once

#include <poll.h>

#include <chrono>
#include <optional>
#include <span>

namespace weft::impl::watchdog {

/// Any thread may read it. It keeps pace only while some thread is in `poll_until`, or reads it as
/// often as `RunningTime` needs.
struct Clock {
  using duration = std::chrono::nanoseconds;
  using time_point = std::chrono::time_point<Clock, duration>;

  static time_point now();
  /// When this process last resumed after being stopped.
  static std::optional<time_point> last_resumption();
};

/// As `poll`. Says whether any descriptor is ready.
bool poll_until(std::span<pollfd> watched, Clock::time_point deadline);

}  // namespace weft::impl::watchdog
