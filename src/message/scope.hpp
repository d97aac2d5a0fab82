#pragma once

#include <cstddef>

#include "base/queue.hpp"

namespace weft::impl {

class Group;
struct Request;

/// What requests know of their communicator: that it must outlive them. Only the owner of the
/// context touches the count, so a request costs no atomic operation.
struct Scope {
  std::size_t open_requests = 0;
  /// Those whom a receive's source names, for a provider that matches on their addresses.
  const Group* senders = nullptr;
  /// How many of the process's losses its wildcard receives have been told of.
  std::size_t told_losses = 0;
  /// Of its tasks that take turns, how many have theirs, and the others in order.
  std::size_t tasks_in_turn = 0;
  Queue<Request*> tasks_before_turn;
};

}  // namespace weft::impl
