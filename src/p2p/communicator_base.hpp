#pragma once

#include <cstddef>
#include <exception>

#include "base/queue.hpp"
#include "p2p/failure_state.hpp"

namespace weft::impl {

struct Request;

/// What requests know of their communicator: that it must outlive them. Only the owner of the
/// context touches the count, so a request costs no atomic operation.
struct CommunicatorBase {
  std::size_t open_requests = 0;
  /// The group that a receive's source indexes, for a provider that matches on their addresses.
  const Group* senders = nullptr;
  FailureState failure;
  /// Of a file: the error of a request that nobody has waited for.
  std::exception_ptr unseen_error;
  /// Of the tasks with `takes_turns`: how many are running, and the rest in order.
  std::size_t tasks_in_turn = 0;
  Queue<Request*> tasks_before_turn;
};

}  // namespace weft::impl
