// Waiting for descriptors until a deadline.
#pragma once

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <span>

#include "base/error.hpp"

namespace weft::cli {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
inline constexpr Time never = Time::max();

/// Returns when one of `watched` is ready, at `deadline`, or after a signal.
inline void poll_until(std::span<pollfd> watched, Time deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  const int timeout = deadline == never ? -1 : static_cast<int>(std::max<long>(left, 0));
  if (::poll(watched.data(), watched.size(), timeout) < 0 && errno != EINTR) {
    impl::fail_system("cannot wait for the ranks");
  }
}

}  // namespace weft::cli
