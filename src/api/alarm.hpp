#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace weft::detail {

/// A thread that runs `action` after `delay`, unless it is destroyed first. If the system has no
/// thread to give, the action runs at once.
[[nodiscard]] std::jthread start_alarm(std::chrono::seconds delay,
                                       const std::function<void()>& action);

}  // namespace weft::detail
