#include "base/local_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace weft::impl {
namespace {

/// Calls `bind` or `connect`.
bool attach_name(decltype(::connect)* call, const FileDescriptor& socket, SocketName name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const char* const end =
      fmt::format_to(address.sun_path + 1, "weft.{:016x}", static_cast<std::uint64_t>(name));
  const auto size = static_cast<socklen_t>(end - reinterpret_cast<const char*>(&address));
  return socket && call(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
}

}  // namespace

NamedSocket NamedSocket::open() {
  NamedSocket made{SocketName{random_word() | 1},
                   FileDescriptor{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)}};
  if (!attach_name(::bind, made.socket, made.name)) fail_system("cannot open a local socket");
  return made;
}

FileDescriptor connect_to(SocketName name) {
  FileDescriptor socket{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  return attach_name(::connect, socket, name) ? std::move(socket) : FileDescriptor{};
}

}  // namespace weft::impl
