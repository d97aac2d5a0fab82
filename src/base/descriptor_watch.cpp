#include "base/descriptor_watch.hpp"

#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

namespace weft::impl {
namespace {

constexpr std::chrono::nanoseconds nap_for_missed_rings = std::chrono::microseconds{200};

}  // namespace

DescriptorWatch::DescriptorWatch(Doorbell& doorbell) : doorbell_{doorbell} {
  add(rings_.socket.get());
  doorbell_.divert_to(rings_.name);
}

void DescriptorWatch::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  if (limit <= limit.zero()) {
    ::sched_yield();
    return;
  }
  if (doorbell_.misses_rings()) limit = std::min(limit, nap_for_missed_rings);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::unique_lock lock{mutex_};
  const auto has_rung = [&] { return doorbell_.has_rung(ticket); };
  if (!watcher_returned_.wait_until(lock, deadline, [&] { return !is_watched_ || has_rung(); })) {
    return;
  }
  // Only the watcher empties the socket, so a ring after this look cannot be missed.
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
  std::array<mmsghdr, 16> rings{};
  ::recvmmsg(rings_.socket.get(), rings.data(), rings.size(), 0, nullptr);
}

}  // namespace weft::impl
