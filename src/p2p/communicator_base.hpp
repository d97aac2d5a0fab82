#pragma once

#include <cstddef>
#include <exception>
#include <mutex>

#include "base/queue.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

struct Request;

/// Whether a communicator has failed. One that has stays so, and the others are not affected.
class FailureState {
 public:
  /// Null until a member is lost. From then on each collective fails with this. Any thread may ask.
  [[nodiscard]] std::exception_ptr error() const {
    return count_losses() != 0 ? look_at_new_losses() : nullptr;
  }
  void require_none() const {
    if (count_losses() == 0) [[likely]] {
      return;
    }
    if (const std::exception_ptr failure = error()) std::rethrow_exception(failure);
  }

  /// Everyone who takes part, in both groups.
  const Group* members = nullptr;
  /// How many of the process's losses have failed wildcard receives here. Needs the context held.
  std::size_t acknowledged = 0;

 private:
  [[gnu::cold]] std::exception_ptr look_at_new_losses() const;

  mutable std::mutex mutex_;
  mutable std::size_t losses_seen_ = 0;
  mutable std::exception_ptr error_;
};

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
