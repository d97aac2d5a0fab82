#include "watchdog/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <thread>
#include <utility>

namespace weft::impl::watchdog {

Connection Connection::to(const Address& address, Clock::time_point deadline, Owner owner) {
  const SocketAddress resolved{address};
  Connection connection{resolved.open()};
  int error = connection ? resolved.connect(connection.socket_) : errno;
  if (error == EINPROGRESS) {
    error = connection.wait_for(POLLOUT, deadline) ? connection.socket_.take_error() : ETIMEDOUT;
  }
  if (error == 0 && address.starts_with('@') && owner == Owner::trusted &&
      !connection.is_trusted()) {
    error = EACCES;
  }
  return error == 0 ? std::move(connection) : failed(error);
}

Connection Connection::failed(int error) {
  Connection connection{Socket{}};
  connection.failure_ = error;
  return connection;
}

void Connection::keep_alive(std::chrono::seconds between_probes) const {
  socket_.set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  socket_.set_option(IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(between_probes.count()));
  socket_.set_option(IPPROTO_TCP, TCP_KEEPINTVL, static_cast<int>(between_probes.count()));
  // This overrules the count of probes. The kernel's timers would run on while the job is
  // suspended.
  socket_.set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, std::numeric_limits<int>::max() / 2);
}

std::chrono::milliseconds Connection::silence() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket_.get(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds{std::min(info.tcpi_last_ack_recv, info.tcpi_last_data_recv)};
}

bool Connection::is_trusted() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == ::geteuid() || peer.uid == 0);
}

bool Connection::wait_for(short event, Clock::time_point deadline) const {
  pollfd watched{socket_.get(), event, 0};
  return poll_until({&watched, 1}, deadline);
}

bool Connection::say(std::string line, Clock::time_point deadline) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) note_failure(errno);
    if (sent < 0 && (failure_ != 0 || !wait_for(POLLOUT, deadline))) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

// What follows the line stays in the socket, where `poll` sees it.
std::optional<std::string> Connection::hear(std::size_t most, Clock::time_point deadline) {
  for (std::array<char, 4096> bytes; failure_ != EMSGSIZE;) {
    const ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_PEEK);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
      note_failure(count == 0 ? EPIPE : errno);
      break;
    }
    if (count < 0 && !wait_for(POLLIN, deadline)) break;
    if (count < 0) continue;
    const std::string_view seen{bytes.data(), static_cast<std::size_t>(count)};
    const std::size_t end = seen.find('\n');
    heard_ += seen.substr(0, end);
    ::recv(socket_.get(), bytes.data(), std::min(end, seen.size() - 1) + 1, 0);
    if (end != std::string_view::npos) return std::exchange(heard_, {});
    if (heard_.size() > most) failure_ = EMSGSIZE;
  }
  return std::nullopt;
}

std::optional<Connection> Connection::accept(const Socket& listener) {
  Socket socket = listener.accept();
  // The connection stays in the listen queue, so the next poll would return at once.
  if (!socket && errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return socket ? std::optional{Connection{std::move(socket)}} : std::nullopt;
}

}  // namespace weft::impl::watchdog
