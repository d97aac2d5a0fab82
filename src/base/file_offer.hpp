// Hands an open file that has no name to other processes of the host.
//
// They ask for it over a local socket, which works between user namespaces, between PID namespaces
// and for processes that are not dumpable. From another network namespace they open it through
// /proc. Either way they use only a file that has the offered file's device and inode.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"
#include "base/local_socket.hpp"

namespace weft::impl {

class FileOffer {
 public:
  /// The file must stay open for as long as this lives.
  explicit FileOffer(int file);

  /// What `take_offered_file` needs. It holds a secret, so only the job may see it.
  [[nodiscard]] std::string ticket() const;
  /// Waits up to `limit` for a request, and says whether it has handed the file out.
  bool serve(std::chrono::milliseconds limit) const;

 private:
  int file_;
  std::uint64_t secret_;
  NamedSocket listener_ = NamedSocket::open();
};

/// Waits until the file's owner serves the request. `what` names the file in errors.
FileDescriptor take_offered_file(std::string_view ticket, const char* what);

}  // namespace weft::impl
