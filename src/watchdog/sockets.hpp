// Lines of text between processes. Those of a node use abstract sockets, which leave no file; nodes
// use TCP.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"
#include "watchdog/clock.hpp"

namespace weft::impl::watchdog {

/// "@name" for an abstract socket, and else "host port", both in numbers.
using Address = std::string;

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

 private:
  FileDescriptor descriptor_;
};

class Connection {
 public:
  /// Who may own the abstract socket. Anyone can take a name that is free.
  enum class Owner : bool { trusted, anyone };

  /// Does not throw: a connection that cannot be made has its `failure()` set.
  static Connection to(const Address& address, Clock::time_point deadline,
                       Owner owner = Owner::trusted);
  static Connection failed(int error);
  explicit Connection(Socket socket) : socket_{std::move(socket)} {}

  explicit operator bool() const { return static_cast<bool>(socket_); }
  /// Whether the other end is a process of this user, or of root, on this host.
  [[nodiscard]] bool is_trusted() const;
  [[nodiscard]] int descriptor() const { return socket_.get(); }
  /// The `errno` of its first failure, or 0. It is `EPIPE` if the other end has closed it.
  [[nodiscard]] int failure() const { return failure_; }
  /// Turns on TCP keep-alive probes, which never give up. The other host's kernel answers, so a
  /// process that is busy or stopped is not suspected.
  void keep_alive(std::chrono::seconds between_probes) const;
  /// The real time since the other host last answered. It is 0 for an abstract socket.
  [[nodiscard]] std::chrono::milliseconds silence() const;

  /// Sends one line, given without its newline. Says whether all of it was sent.
  bool say(std::string line, Clock::time_point deadline);
  /// The next line, unless it is late or the connection fails, as it does for a line of more than
  /// `most` bytes. The start of a late line is kept for the next call.
  std::optional<std::string> hear(std::size_t most, Clock::time_point deadline);

 private:
  [[nodiscard]] bool wait_for(short event, Clock::time_point deadline) const;
  void note_failure(int error) { failure_ = failure_ != 0 ? failure_ : error; }

  Socket socket_;
  int failure_ = 0;
  std::string heard_;
};

class Listener {
 public:
  /// For TCP, port 0 picks a free one, and the host "::" also takes IPv4.
  explicit Listener(const Address& address);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  /// Only for TCP.
  [[nodiscard]] int port() const;
  /// Does not wait.
  std::optional<Connection> accept();

 private:
  Socket socket_;
};

}  // namespace weft::impl::watchdog
