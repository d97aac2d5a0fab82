// Lines of text between processes. Those of a node use abstract sockets, which leave no file; nodes
// use TCP.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/socket.hpp"
#include "watchdog/clock.hpp"

namespace weft::impl::watchdog {

/// As `SocketAddress` reads it.
using Address = std::string;

class Connection {
 public:
  /// Who may own the abstract socket. Anyone can take a name that is free.
  enum class Owner : bool { trusted, anyone };

  /// Does not throw: a connection that cannot be made has its `failure()` set.
  static Connection to(const Address& address, Clock::time_point deadline,
                       Owner owner = Owner::trusted);
  /// Does not wait.
  static std::optional<Connection> accept(const Socket& listener);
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

}  // namespace weft::impl::watchdog
