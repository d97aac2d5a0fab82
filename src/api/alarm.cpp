#include "api/alarm.hpp"

#include <condition_variable>
#include <mutex>
#include <system_error>

namespace weft::detail {

std::jthread start_alarm(std::chrono::seconds delay, const std::function<void()>& action) {
  try {
    return std::jthread{[delay, action](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any{}.wait_for(lock, stop, delay, [] { return false; });
      if (!stop.stop_requested()) action();
    }};
  } catch (const std::system_error&) {
    action();
    return {};
  }
}

}  // namespace weft::detail
