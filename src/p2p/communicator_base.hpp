#pragma once

#include <cstddef>

#include "base/queue.hpp"

namespace weft::impl {

class Group;
struct Request;

/// What requests know of their communicator: that it must outlive them. Only the owner of the
/// context touches the count, so a request costs no atomic operation.
struct CommunicatorBase {
  std::size_t open_requests = 0;
  /// The group that a receive's source indexes, for a provider that matches on their addresses.
  const Group* senders = nullptr;
  /// How many of the process's losses have been reported to wildcard receives here.
  std::size_t told_losses = 0;
  /// Of the tasks with `takes_turns`: how many are running, and the rest in order.
  std::size_t tasks_in_turn = 0;
  Queue<Request*> tasks_before_turn;
};

}  // namespace weft::impl
