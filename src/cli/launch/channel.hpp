#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"

namespace weft::cli {

/// Two connected descriptors, both close-on-exec: one for a process and one for its child.
struct Channel {
  impl::FileDescriptor parent;
  impl::FileDescriptor child;
};

/// The child writes and the parent reads.
inline Channel make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) impl::fail_system("cannot open a pipe for each rank");
  return {impl::FileDescriptor{ends[0]}, impl::FileDescriptor{ends[1]}};
}

inline Channel make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    impl::fail_system("cannot open a socket for each rank");
  }
  return {impl::FileDescriptor{ends[0]}, impl::FileDescriptor{ends[1]}};
}

}  // namespace weft::cli
