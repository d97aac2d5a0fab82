// Datagram sockets between the processes of a host. Their names are abstract, so they leave no file
// and reach across user and PID namespaces, though not across network namespaces.
#pragma once

#include <cstdint>

#include "base/file_descriptor.hpp"

namespace weft::impl {

/// Random, and never `none`. Every user of the host can list it.
enum class SocketName : std::uint64_t { none };

struct NamedSocket {
  /// Its socket never blocks.
  static NamedSocket open();

  SocketName name{};
  FileDescriptor socket;
};

/// A socket that talks only to the named one. It is empty, with the cause in `errno`, on failure.
FileDescriptor connect_to(SocketName name);

}  // namespace weft::impl
