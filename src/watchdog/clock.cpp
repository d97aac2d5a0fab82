#include "watchdog/clock.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

#include "base/running_time.hpp"

namespace weft::impl::watchdog {
namespace {

// A shorter gap between two readings may just mean a busy machine.
constexpr std::chrono::seconds shortest_stop{1};

struct Readings {
  std::mutex mutex;
  RunningTime::Clock::time_point latest = RunningTime::Clock::now();
  RunningTime stopwatch{latest};
  std::optional<Clock::time_point> resumption;
};

Readings& readings() {
  static Readings all;  // nothing to destroy, so the watchdog may outlive `exit`
  return all;
}

}  // namespace

Clock::time_point Clock::now() {
  Readings& all = readings();
  const std::lock_guard lock{all.mutex};
  const RunningTime::Clock::time_point real = RunningTime::Clock::now();
  const time_point now{all.stopwatch.elapsed(real)};
  if (real - std::exchange(all.latest, real) >= shortest_stop) all.resumption = now;
  return now;
}

std::optional<Clock::time_point> Clock::last_resumption() {
  const std::lock_guard lock{readings().mutex};
  return readings().resumption;
}

bool poll_until(std::span<pollfd> watched, Clock::time_point deadline) {
  using std::chrono::milliseconds;
  while (true) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - Clock::now());
    const milliseconds step = std::clamp(left, milliseconds{0}, RunningTime::longest_step);
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(step.count()));
    if (ready > 0) return true;
    if (ready == 0 ? step.count() == 0 : errno != EINTR) return false;
  }
}

}  // namespace weft::impl::watchdog
