// Stream sockets that never block. No host name is ever looked up: it may be unknown, or stand for
// the loopback interface.
#pragma once

#include <sys/socket.h>

#include <string>

#include "base/file_descriptor.hpp"

namespace weft::impl {

/// A child of `fork` closes the socket, or the peer would not see this process end.
class Socket {
 public:
  Socket() = default;
  /// Takes any result of `socket` or `accept`.
  explicit Socket(int descriptor);
  Socket(Socket&& other) noexcept = default;
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  explicit operator bool() const { return static_cast<bool>(descriptor_); }
  [[nodiscard]] int get() const { return descriptor_.get(); }

  void set_option(int level, int option, int value) const;
  /// How a connection that was in progress has ended: an `errno`, or 0.
  [[nodiscard]] int take_error() const;
  /// Only for TCP.
  [[nodiscard]] int port() const;
  /// Empty on failure, with the cause in `errno`.
  [[nodiscard]] Socket accept() const;

 private:
  FileDescriptor descriptor_;
};

class SocketAddress {
 public:
  /// "@name" for an abstract socket, and else "host port", both in numbers. No socket opens for
  /// one that is malformed.
  explicit SocketAddress(const std::string& text);

  /// Empty on failure, with the cause in `errno`.
  [[nodiscard]] Socket open() const;
  // These give an `errno`, or 0. The first may give `EINPROGRESS`.
  [[nodiscard]] int connect(const Socket& socket) const;
  [[nodiscard]] int bind(const Socket& socket) const;

 private:
  sockaddr_storage storage_{};
  socklen_t size_ = sizeof storage_;
};

Socket listen_at_name(const std::string& abstract_name);
/// On a free TCP port of `WEFT_PORTS`. The host "::" also takes IPv4.
Socket listen_at_host(const std::string& host);
/// The same at all of this host's addresses, of IPv6 too if it has that.
Socket listen_everywhere();

/// How many connections can wait for a listener to accept them.
int longest_listen_queue();

}  // namespace weft::impl
