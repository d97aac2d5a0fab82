#pragma once

#include <algorithm>
#include <chrono>

namespace weft::impl {

/// A stopwatch for time limits. A scheduler may suspend a job for hours while every clock of the
/// kernel runs on, so this counts a gap between two readings as at most `longest_step`. Its user
/// reads it at least that often, and never sleeps for longer.
class RunningTime {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds longest_step{250};

  RunningTime() = default;
  explicit RunningTime(Clock::time_point start) : last_reading_{start} {}

  Clock::duration elapsed(Clock::time_point now = Clock::now()) {
    elapsed_ += std::min<Clock::duration>(now - last_reading_, longest_step);
    last_reading_ = now;
    return elapsed_;
  }

 private:
  Clock::time_point last_reading_ = Clock::now();
  Clock::duration elapsed_{};
};

}  // namespace weft::impl
