// The active-message fallback of a window in which some rank cannot map another: this rank's queues
// as an origin, and its service as a target, which goes on while the program computes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "comm/calls/requests.hpp"
#include "progress/progress_reference.hpp"
#include "window/controls.hpp"
#include "window/server.hpp"
#include "window/target_queue.hpp"

namespace weft::impl::window {

/// It is made, used and dropped with the context entered.
class AmFallback final : MessageHandler, FailureListener, Task {
 public:
  /// All ranks give the same handler id.
  AmFallback(Communicator& communicator, HandlerId handler, const Controls& controls,
             Control& control, std::byte* base, const Regions& regions);
  /// Only when `is_quiet`.
  ~AmFallback() override;
  AmFallback(const AmFallback&) = delete;
  AmFallback& operator=(const AmFallback&) = delete;

  /// The queue is made on first use, and never moves.
  TargetQueue& queue_to(Rank target);
  [[nodiscard]] std::span<TargetQueue* const> queues() const { return queue_list_; }
  /// Any thread may ask.
  [[nodiscard]] bool is_quiet() const { return is_complete(admission_); }
  /// For a window that is freed after a loss, while other ranks may still use it. Refuses their
  /// work from now on, and waits for the end of this rank's. It needs the context not to be
  /// entered.
  void abandon();

 private:
  /// An origin on another node, for whom this rank queues at its own lock.
  struct Waiter {
    Rank origin;
    LockKind kind;
    EpochLock::Ticket ticket;
  };

  void on_message(Process from, MessageReader message) override;
  void on_peer_failed(Process process, const std::exception_ptr& error) override;
  void on_batch(Rank origin, MessageReader batch);
  Outcome on_notice(Rank from, const Command& notice, ReplyHead& head);
  Outcome lock_for(Rank origin, LockKind kind, ReplyHead& head);
  Outcome unlock_for(Rank origin);

  // The task that admits the waiters. It runs only while there are any.
  void start() override {}
  Advance advance(Status& status) override;
  void dispose() override {}

  Communicator& communicator_;
  HandlerId handler_;
  const Controls& controls_;
  Control& control_;
  Server server_;
  std::unordered_map<int, TargetQueue> queues_;
  std::vector<TargetQueue*> queue_list_;
  std::unordered_map<int, LockKind> holders_;
  std::vector<Waiter> waiters_;
  Request& admission_;
  std::optional<ProgressReference> progress_reference_;
  /// Null until the window is abandoned. It is never freed.
  MessageHandler* tombstone_ = nullptr;
};

}  // namespace weft::impl::window
