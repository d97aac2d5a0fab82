#include "base/socket.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/integers.hpp"
#include "base/settings.hpp"

namespace weft::impl {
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

/// Gives an `errno`, or 0.
int try_to_listen(const SocketAddress& address, Socket& socket) {
  socket = address.open();
  if (!socket) return errno;
  socket.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  socket.set_option(SOL_SOCKET, SO_REUSEADDR, 1);  // the last job's connections linger
  if (const int error = address.bind(socket); error != 0) return error;
  return ::listen(socket.get(), SOMAXCONN) == 0 ? 0 : errno;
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

void Socket::set_option(int level, int option, int value) const {
  ::setsockopt(get(), level, option, &value, sizeof value);
}

int Socket::take_error() const {
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

int Socket::port() const {
  sockaddr_in6 bound{};  // an IPv4 address has its port in the same place
  socklen_t size = sizeof bound;
  if (::getsockname(get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    fail_system("cannot read a socket's port");
  }
  return ntohs(bound.sin6_port);
}

Socket Socket::accept() const {
  return Socket{::accept4(get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
}

SocketAddress::SocketAddress(const std::string& text) {
  if (text.starts_with('@')) {
    sockaddr_un local{.sun_family = AF_UNIX};
    const std::size_t length = text.copy(local.sun_path + 1, sizeof local.sun_path - 1, 1);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
    std::memcpy(&storage_, &local, sizeof local);
    return;
  }
  const std::size_t space = text.rfind(' ');
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(text.substr(0, space).c_str(), text.substr(space + 1).c_str(), &hints,
                    &found) == 0) {
    size_ = found->ai_addrlen;
    std::memcpy(&storage_, found->ai_addr, found->ai_addrlen);
    ::freeaddrinfo(found);
  }
}

Socket SocketAddress::open() const {
  return Socket{::socket(storage_.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

int SocketAddress::connect(const Socket& socket) const {
  const auto* const address = reinterpret_cast<const sockaddr*>(&storage_);
  return ::connect(socket.get(), address, size_) == 0 ? 0 : errno;
}

int SocketAddress::bind(const Socket& socket) const {
  const auto* const address = reinterpret_cast<const sockaddr*>(&storage_);
  return ::bind(socket.get(), address, size_) == 0 ? 0 : errno;
}

Socket listen_at_name(const std::string& abstract_name) {
  Socket socket;
  const int error = try_to_listen(SocketAddress{abstract_name}, socket);
  if (error != 0) throw_system_error("cannot listen at " + abstract_name, error);
  return socket;
}

// Each rank begins at another port, so that few have to try many.
Socket listen_at_host(const std::string& host) {
  const auto [least, most] = settings().ports;
  const int count = most - least + 1;
  const auto first = static_cast<int>(random_word() % count);
  for (int tried = 0; tried < count; ++tried) {
    const std::string address = fmt::format("{} {}", host, least + (first + tried) % count);
    Socket socket;
    const int error = try_to_listen(SocketAddress{address}, socket);
    if (error == 0) return socket;
    if (error != EADDRINUSE || least == 0) throw_system_error("cannot listen at " + address, error);
  }
  fail(Errc::setting, "WEFT_PORTS is {}-{}, and none of those is free at {}: each rank needs two",
       least, most, host);
}

Socket listen_everywhere() try { return listen_at_host("::"); } catch (const Error& error) {
  if (error.code() == Errc::setting) throw;
  return listen_at_host("0.0.0.0");
}

int longest_listen_queue() {
  int most = 0;
  std::ifstream{"/proc/sys/net/core/somaxconn"} >> most;
  return std::min(most, SOMAXCONN);
}

}  // namespace weft::impl
