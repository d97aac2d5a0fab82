#include "base/descriptor_watch.hpp"

#include <fcntl.h>
#include <sched.h>

#include <array>

#include "base/error.hpp"

namespace weft::impl {

DescriptorWatch::DescriptorWatch(Doorbell& doorbell) : doorbell_{doorbell} {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) fail_system("cannot make a pipe");
  pipe_out_ = FileDescriptor{ends[0]};
  pipe_in_ = FileDescriptor{ends[1]};
  add(pipe_out_.get());
  doorbell_.divert_to(pipe_in_.get());
}

void DescriptorWatch::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  if (limit <= limit.zero()) {
    ::sched_yield();
    return;
  }
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::unique_lock lock{mutex_};
  const auto has_rung = [&] { return doorbell_.has_rung(ticket); };
  if (!watcher_returned_.wait_until(lock, deadline, [&] { return !is_watched_ || has_rung(); })) {
    return;
  }
  // Only the watcher empties the pipe, so a ring after this look cannot be missed.
  if (has_rung()) return;
  is_watched_ = true;
  lock.unlock();
  watch(std::max(deadline - std::chrono::steady_clock::now(), limit.zero()));
  lock.lock();
  is_watched_ = false;
  watcher_returned_.notify_all();
}

void DescriptorWatch::watch(std::chrono::nanoseconds limit) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const timespec timeout{seconds.count(), (limit - seconds).count()};
  if (::ppoll(watched_.data(), watched_.size(), &timeout, nullptr) <= 0) return;
  if (watched_.front().revents == 0) return;
  std::array<char, 256> rings{};
  [[maybe_unused]] const ssize_t count = ::read(pipe_out_.get(), rings.data(), rings.size());
}

}  // namespace weft::impl
