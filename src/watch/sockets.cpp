#include "watch/sockets.hpp"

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
#include <mutex>
#include <set>
#include <thread>

#include "base/error.hpp"

namespace weft::impl::watch {
namespace {

struct OpenSockets {
  std::mutex mutex;
  std::set<int> descriptors;
};

// Never destroyed, since the watch thread may run while the process exits.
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

/// Of no family if the name is unknown.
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
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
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

Connection Connection::to(const Address& address, Clock::time_point deadline) {
  SocketAddress resolved = resolve(address);
  Connection connection{resolved.open()};
  const int socket = connection.descriptor();
  int error = socket >= 0 && ::connect(socket, resolved.get(), resolved.size) == 0 ? 0 : errno;
  if (socklen_t size = sizeof error; error == EINPROGRESS) {
    error = ETIMEDOUT;
    if (connection.wait_for(POLLOUT, deadline))
      ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  // Anyone can take an abstract name that is free.
  if (error == 0 && address.starts_with('@') && ::geteuid() != 0 && !connection.is_trusted()) {
    error = EACCES;
  }
  connection.failure_ = error;
  if (error != 0) connection.socket_ = {};
  return connection;
}

// The time is checked only at a probe, and probes may come a little late.
void Connection::expect_life_within(std::chrono::seconds time) const {
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket_.get(), level, option, &value, sizeof value);
  };
  const auto seconds = static_cast<int>(time.count());
  const int between_probes = std::clamp(seconds / 15, 1, 60);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, between_probes);
  set(IPPROTO_TCP, TCP_KEEPINTVL, between_probes);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, (seconds - 2 * between_probes) * 1000);
}

bool Connection::is_trusted() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == ::geteuid() || peer.uid == 0);
}

bool Connection::wait_for(short event, Clock::time_point deadline) const {
  pollfd watched{socket_.get(), event, 0};
  int ready = 0;
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    ready = ::poll(&watched, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

bool Connection::has_input() const { return wait_for(POLLIN, Clock::now()); }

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
  std::string heard;
  for (std::array<char, 4096> bytes; heard.size() <= most;) {
    const ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_PEEK);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
      note_failure(count == 0 ? EPIPE : errno);
      break;
    }
    if (count < 0 && !wait_for(POLLIN, deadline)) break;
    if (count < 0) continue;
    const std::string_view seen{bytes.data(), static_cast<std::size_t>(count)};
    const std::size_t end = seen.find('\n');
    heard += seen.substr(0, end);
    ::recv(socket_.get(), bytes.data(), std::min(end, seen.size() - 1) + 1, 0);
    if (end != std::string_view::npos) return heard;
  }
  return std::nullopt;
}

Listener::Listener(const Address& address) {
  SocketAddress resolved = resolve(address);
  socket_ = resolved.open();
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
  // The caller stays in the queue, so the next wait would end at once.
  if (!socket && errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds{100});
  return socket ? std::optional{Connection{std::move(socket)}} : std::nullopt;
}

}  // namespace weft::impl::watch
