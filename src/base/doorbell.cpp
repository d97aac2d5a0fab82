#include "base/doorbell.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"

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
  if (listener_.load(std::memory_order_acquire) != 0) return write_to_pipe();
  ::syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

void Doorbell::divert_to(int pipe) {
  struct stat status{};
  if (::fstat(pipe, &status) != 0) fail_system("cannot use descriptor {} as a doorbell", pipe);
  pipe_ = pipe;
  pipe_inode_ = status.st_ino;
  listener_.store(::getpid(), std::memory_order_release);
}

// Opening the pipe each time costs less than the wake-up does, and keeps no descriptor for a peer.
void Doorbell::write_to_pipe() const {
  // A full pipe has rung already.
  const auto write_to = [](int pipe) { [[maybe_unused]] const ssize_t n = ::write(pipe, "", 1); };
  if (listener_.load() == ::getpid()) return write_to(pipe_);
  std::array<char, 48> path{};
  fmt::format_to(path.data(), "/proc/{}/fd/{}", listener_.load(), pipe_);
  // A writer that is also a reader gets no SIGPIPE.
  const FileDescriptor pipe{::open(path.data(), O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)};
  // The listener may have died, and its number gone to another process.
  struct stat status{};
  if (!pipe || ::fstat(pipe.get(), &status) != 0) return;
  if (!S_ISFIFO(status.st_mode) || status.st_ino != pipe_inode_) return;
  write_to(pipe.get());
}

}  // namespace weft::impl
