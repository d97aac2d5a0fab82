#pragma once

#include <cstddef>

namespace weft::impl {

class Group;

/// What requests know of their communicator: that it must outlive them. Only the owner of the
/// context touches the count, so a request costs no atomic operation.
struct Scope {
  std::size_t open_requests = 0;
  /// Those whom a receive's source names, for a provider that matches on their addresses.
  const Group* senders = nullptr;
};

}  // namespace weft::impl
