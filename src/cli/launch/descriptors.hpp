// The launcher's pipes and sockets, and waiting for them until a deadline by the launcher's clock.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <span>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/running_time.hpp"

namespace weft::cli {

/// Two connected descriptors, both close-on-exec: one for a process and one for its child.
struct Channel {
  impl::FileDescriptor parent;
  impl::FileDescriptor child;
};

/// The child writes and the parent reads.
inline Channel make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) impl::fail_system("cannot open a pipe for each rank");
  return {impl::FileDescriptor{ends[0]}, impl::FileDescriptor{ends[1]}};
}

inline Channel make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    impl::fail_system("cannot open a socket for each rank");
  }
  return {impl::FileDescriptor{ends[0]}, impl::FileDescriptor{ends[1]}};
}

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
