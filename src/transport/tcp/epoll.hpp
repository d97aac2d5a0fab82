#pragma once

#include <sys/epoll.h>

#include <array>
#include <span>

#include "base/error.hpp"
#include "base/socket.hpp"

namespace weft::impl::tcp {

/// Tells which of many sockets are ready. A socket leaves it by being closed.
class Epoll {
 public:
  Epoll() {
    if (!descriptor_) fail_system("cannot make a descriptor to watch the network's sockets");
  }

  /// Readable while any socket is ready.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

  void add(const Socket& socket, std::uint32_t events) { control(EPOLL_CTL_ADD, socket, events); }
  void change(const Socket& socket, std::uint32_t events) {
    control(EPOLL_CTL_MOD, socket, events);
  }

  /// Some of those that are ready, each with its descriptor. It does not wait.
  std::span<const epoll_event> look() {
    const int count = ::epoll_wait(descriptor(), ready_.data(), static_cast<int>(ready_.size()), 0);
    return std::span{ready_}.first(count > 0 ? count : 0);
  }

 private:
  void control(int action, const Socket& socket, std::uint32_t events) const {
    epoll_event wanted{events, {.fd = socket.get()}};
    if (::epoll_ctl(descriptor(), action, socket.get(), &wanted) != 0) {
      fail_system("cannot watch a socket of the network");
    }
  }

  FileDescriptor descriptor_{::epoll_create1(EPOLL_CLOEXEC)};
  std::array<epoll_event, 64> ready_{};
};

}  // namespace weft::impl::tcp
