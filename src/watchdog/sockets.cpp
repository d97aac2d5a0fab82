#include "watchdog/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/error.hpp"

namespace weft::impl::watchdog {
namespace {

struct OpenSockets {
  std::mutex mutex;
  std::set<int> descriptors;
};

// Never destroyed, since the watchdog thread may run while the process exits.
OpenSockets& open_sockets() {
  static OpenSockets& sockets = *[] {
    ::pthread_atfork([] { open_sockets().mutex.lock(); }, [] { open_sockets().mutex.unlock(); },
                     [] {
                       for (const int descriptor : open_sockets().descriptors) ::close(descriptor);
                       open_sockets().descriptors.clear();
                       open_sockets().mutex.unlock();
                     });
    return new OpenSockets;
  }();
  return sockets;
}

struct SocketAddress {
  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  [[nodiscard]] Socket open() const {
    return Socket{::socket(storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  }

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

/// The result has no family if `address` is malformed. No name is looked up.
SocketAddress resolve(const Address& address) {
  SocketAddress resolved;
  if (address.starts_with('@')) {
    sockaddr_un local{.sun_family = AF_UNIX};
    const std::size_t length = address.copy(local.sun_path + 1, sizeof local.sun_path - 1, 1);
    resolved.size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    std::memcpy(&resolved.storage, &local, sizeof local);
    return resolved;
  }
  const std::size_t space = address.rfind(' ');
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.substr(0, space).c_str(), address.substr(space + 1).c_str(), &hints,
                    &found) == 0) {
    resolved.size = found->ai_addrlen;
    std::memcpy(&resolved.storage, found->ai_addr, found->ai_addrlen);
    ::freeaddrinfo(found);
  }
  return resolved;
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_{descriptor} {
  if (descriptor < 0) return;
  const std::lock_guard lock{open_sockets().mutex};
  open_sockets().descriptors.insert(descriptor);
}

Socket::~Socket() {
  if (!descriptor_) return;
  const std::lock_guard lock{open_sockets().mutex};
  open_sockets().descriptors.erase(descriptor_.get());
  descriptor_ = {};
}

Connection Connection::to(const Address& address, Clock::time_point deadline, Owner owner) {
  SocketAddress resolved = resolve(address);
  Connection connection{resolved.open()};
  const int socket = connection.descriptor();
  int error = socket >= 0 && ::connect(socket, resolved.get(), resolved.size) == 0 ? 0 : errno;
  if (socklen_t size = sizeof error; error == EINPROGRESS) {
    error = ETIMEDOUT;
    if (connection.wait_for(POLLOUT, deadline))
      ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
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
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket_.get(), level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(between_probes.count()));
  set(IPPROTO_TCP, TCP_KEEPINTVL, static_cast<int>(between_probes.count()));
  // This overrules the count of probes. The kernel's timers would run on while the job is
  // suspended.
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, std::numeric_limits<int>::max() / 2);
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

Listener::Listener(const Address& address) {
  SocketAddress resolved = resolve(address);
  socket_ = resolved.open();
  if (const int no = 0; resolved.storage.ss_family == AF_INET6 && socket_) {
    ::setsockopt(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  }
  if (!socket_ || ::bind(socket_.get(), resolved.get(), resolved.size) != 0 ||
      ::listen(socket_.get(), SOMAXCONN) != 0) {
    fail_system("cannot listen at {}", address);
  }
}

int Listener::port() const {
  SocketAddress bound;
  std::array<char, NI_MAXSERV> port{};
  if (::getsockname(socket_.get(), bound.get(), &bound.size) != 0 ||
      ::getnameinfo(bound.get(), bound.size, nullptr, 0, port.data(), port.size(),
                    NI_NUMERICSERV) != 0) {
    fail_system("cannot read a socket's port");
  }
  return std::stoi(port.data());
}

std::optional<Connection> Listener::accept() {
  Socket socket{::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  // The connection stays in the listen queue, so the next poll would return at once.
  if (!socket && errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return socket ? std::optional{Connection{std::move(socket)}} : std::nullopt;
}

}  // namespace weft::impl::watchdog
