#include "api/alarm.hpp"

#include <condition_variable>
#include <mutex>

#include "base/own_thread.hpp"
#include "base/running_time.hpp"

namespace weft::detail {

std::jthread start_alarm(std::chrono::seconds delay, const std::function<void()>& action) {
  try {
    const auto ring = [delay, action](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any stopped;
      for (impl::RunningTime time; !stop.stop_requested() && time.elapsed() < delay;) {
        stopped.wait_for(lock, stop, impl::RunningTime::longest_step, [] { return false; });
      }
      if (!stop.stop_requested()) action();
    };
    return impl::start_own_thread<std::jthread>("for an alarm", ring);
  } catch (const Error&) {
    action();
    return {};
  }
}

}  // namespace weft::detail
