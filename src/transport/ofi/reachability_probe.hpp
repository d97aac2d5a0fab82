// Tells a TCP peer that is busy from one that cannot be reached. A provider cannot, since its
// handshake needs the peer to poll. The peer's kernel accepts a bare connection whatever the peer
// is doing.
#pragma once

#include <string_view>

#include "base/file_descriptor.hpp"

namespace weft::impl {

class ReachabilityProbe {
 public:
  /// Starts to connect to an endpoint whose name is a socket address, and sends nothing.
  explicit ReachabilityProbe(std::string_view endpoint);

  /// The `errno` that shows the endpoint to be out of reach, or 0. No answer so far is `ETIMEDOUT`,
  /// unless so many `callers` could have filled its queue of connections.
  [[nodiscard]] int failure(int callers) const;

 private:
  FileDescriptor socket_;
  int error_ = 0;
};

}  // namespace weft::impl
