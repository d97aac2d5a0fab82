#include "transport/ofi/reachability_probe.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace weft::impl {
namespace {

/// The peer's host is assumed to have the same limit as this host.
int longest_listen_queue() {
  int most = 0;
  std::ifstream{"/proc/sys/net/core/somaxconn"} >> most;
  return std::min(most, SOMAXCONN);
}

}  // namespace

ReachabilityProbe::ReachabilityProbe(std::string_view endpoint) {
  sockaddr_storage address{};
  const auto size = static_cast<socklen_t>(std::min(endpoint.size(), sizeof address));
  std::memcpy(&address, endpoint.data(), size);
  if (address.ss_family != AF_INET && address.ss_family != AF_INET6) return;
  socket_ =
      FileDescriptor{::socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (socket_ && ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 &&
      errno != EINPROGRESS) {
    error_ = errno;
  }
}

int ReachabilityProbe::failure(int callers) const {
  if (!socket_ || error_ != 0) return error_;
  pollfd watched{socket_.get(), POLLOUT, 0};
  // Each caller may have its provider's connection and a probe waiting there.
  if (::poll(&watched, 1, 0) == 0) return callers <= longest_listen_queue() / 2 ? ETIMEDOUT : 0;
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  // Only a connection that was accepted can be reset.
  return error == ECONNRESET || error == EPIPE ? 0 : error;
}

}  // namespace weft::impl
