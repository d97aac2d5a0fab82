// The two ways to sleep on a doorbell: on its futex, and in a poll set.
#include "base/doorbell.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <ctime>

#include "base/poll_set.hpp"

namespace weft::impl {
namespace {

constexpr std::chrono::nanoseconds nap_for_missed_rings = std::chrono::microseconds{200};

timespec as_timespec(std::chrono::nanoseconds time) {
  return {time.count() / std::nano::den, time.count() % std::nano::den};
}

}  // namespace

void Doorbell::sleep(Ticket ticket, std::chrono::nanoseconds limit) {
  const timespec timeout = as_timespec(limit);
  ::syscall(SYS_futex, &word_, FUTEX_WAIT, ticket, &timeout, nullptr, 0);
}

void Doorbell::wake() {
  std::uint32_t seen = word_.load(std::memory_order_relaxed);
  // Adding one clears the armed bit and counts the ring. Whoever loses the race need not ring.
  if ((seen & armed) == 0 || !word_.compare_exchange_strong(seen, seen + 1)) return;
  const SocketName name = socket_.load(std::memory_order_acquire);
  if (name == SocketName::none) {
    ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
    return;
  }
  // A thread that the network has woken leaves the bell armed.
  if (!is_polled_.load()) return;
  if (const FileDescriptor socket = connect_to(name)) {
    // Unread datagrams count against their sender's buffer, so each ring has a socket of its own.
    // That costs less than the wake-up does. A queue that is full has rung already.
    ::send(socket.get(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  } else {
    misses_rings_.store(true, std::memory_order_relaxed);
  }
}

PollSet::PollSet(Doorbell& doorbell) : doorbell_{doorbell} {
  add(rings_.socket.get());
  doorbell_.divert_to(rings_.name);
}

void PollSet::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  if (limit <= limit.zero()) {
    ::sched_yield();
    return;
  }
  if (doorbell_.misses_rings()) limit = std::min(limit, nap_for_missed_rings);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::unique_lock lock{mutex_};
  const auto has_rung = [&] { return doorbell_.has_rung(ticket); };
  if (!poller_returned_.wait_until(lock, deadline, [&] { return !is_polled_ || has_rung(); })) {
    return;
  }
  if (has_rung()) return;
  polled_ = descriptors_;
  is_polled_ = true;
  lock.unlock();
  doorbell_.set_polled(true);
  // Only the poller empties the socket, so a ring after this look cannot be missed.
  if (!has_rung()) poll(std::max(deadline - std::chrono::steady_clock::now(), limit.zero()));
  doorbell_.set_polled(false);
  lock.lock();
  is_polled_ = false;
  poller_returned_.notify_all();
}

void PollSet::poll(std::chrono::nanoseconds limit) {
  const timespec timeout = as_timespec(limit);
  if (::ppoll(polled_.data(), polled_.size(), &timeout, nullptr) <= 0) return;
  if (polled_.front().revents == 0) return;
  std::array<mmsghdr, 16> rings{};
  ::recvmmsg(rings_.socket.get(), rings.data(), rings.size(), 0, nullptr);
}

}  // namespace weft::impl
