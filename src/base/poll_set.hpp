// Sleeps on a doorbell and on file descriptors at once, which a futex cannot do.
#pragma once

#include <poll.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/doorbell.hpp"
#include "base/local_socket.hpp"

namespace weft::impl {

/// One sleeping thread polls the descriptors, among them a socket that the doorbell sends to. The
/// others wait for that thread to return, and then one of them takes over.
class PollSet {
 public:
  /// This object must outlive every ring of the doorbell.
  explicit PollSet(Doorbell& doorbell);

  /// It counts from the next sleep on. A negative descriptor is never readable.
  void add(int descriptor) {
    const std::lock_guard lock{mutex_};
    descriptors_.push_back({.fd = descriptor, .events = POLLIN});
  }

  /// As `Doorbell::sleep`, and one sleeper also returns when a descriptor is readable.
  void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit);

 private:
  void poll(std::chrono::nanoseconds limit);

  Doorbell& doorbell_;
  NamedSocket rings_ = NamedSocket::open();
  /// The polling thread's copy of the descriptors.
  std::vector<pollfd> polled_;

  std::mutex mutex_;
  std::vector<pollfd> descriptors_;
  std::condition_variable poller_returned_;
  bool is_polled_ = false;
};

}  // namespace weft::impl
