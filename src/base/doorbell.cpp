#include "base/doorbell.hpp"

#include <linux/futex.h>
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
  if ((seen & armed) != 0 && word_.compare_exchange_strong(seen, seen + 1)) {
    ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
  }
}

}  // namespace weft::impl
