#include "base/doorbell.hpp"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace weft::impl {

void Doorbell::sleep(Ticket ticket, std::chrono::nanoseconds limit) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(limit);
  const timespec timeout{seconds.count(), (limit - seconds).count()};
  ::syscall(SYS_futex, &word_, FUTEX_WAIT, ticket, &timeout, nullptr, 0);
}

void Doorbell::wake() {
  std::uint32_t seen = word_.load(std::memory_order_relaxed);
  // Adding one clears the armed bit and counts the ring. Whoever loses the race need not ring.
  if ((seen & armed) == 0 || !word_.compare_exchange_strong(seen, seen + 1)) return;
  const SocketName name = socket_.load(std::memory_order_acquire);
  if (name == SocketName::none) {
    ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  } else if (const FileDescriptor socket = connect_to(name)) {
    // Unread datagrams count against their sender's buffer, so each ring has a socket of its own.
    // That costs less than the wake-up does. A queue that is full has rung already.
    ::send(socket.get(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  } else {
    misses_rings_.store(true, std::memory_order_relaxed);
  }
}

}  // namespace weft::impl
