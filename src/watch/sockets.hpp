// Lines of text between processes. Those of a node use abstract sockets, which leave no file; nodes
// use TCP.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace weft::impl::watch {

using Clock = std::chrono::steady_clock;

/// "@name" for an abstract socket, and else "host port".
using Address = std::string;

/// A child of `fork` closes it, or its peer would not see this process end.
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

 private:
  FileDescriptor descriptor_;
};

class Connection {
 public:
  /// One that cannot be made fails in its other calls.
  static Connection to(const Address& address, Clock::time_point deadline);
  explicit Connection(Socket socket) : socket_{std::move(socket)} {}

  explicit operator bool() const { return static_cast<bool>(socket_); }
  /// Whether the other end is a process of this user, or of root, on this host.
  [[nodiscard]] bool is_trusted() const;
  [[nodiscard]] int descriptor() const { return socket_.get(); }
  /// The `errno` of its first failure, or 0. It is `EPIPE` if the other end has closed it.
  [[nodiscard]] int failure() const { return failure_; }
  /// Has the kernel fail it within that time of the other host's last sign of life. That host's
  /// kernel answers, so a process that is busy or stopped is not suspected.
  void expect_life_within(std::chrono::seconds time) const;

  /// Whether `hear` would find something, or a failure, at once.
  [[nodiscard]] bool has_input() const;
  /// One line, without its end. Says whether it has gone.
  bool say(std::string line, Clock::time_point deadline);
  /// The next line, unless it fails, is late or has more than `most` bytes.
  std::optional<std::string> hear(std::size_t most, Clock::time_point deadline);

 private:
  [[nodiscard]] bool wait_for(short event, Clock::time_point deadline) const;
  void note_failure(int error) { failure_ = failure_ != 0 ? failure_ : error; }

  Socket socket_;
  int failure_ = 0;
};

class Listener {
 public:
  /// For TCP, port 0 picks a free one.
  explicit Listener(const Address& address);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  /// Only for TCP.
  [[nodiscard]] int port() const;
  /// Does not wait.
  std::optional<Connection> accept();

 private:
  Socket socket_;
};

}  // namespace weft::impl::watch
