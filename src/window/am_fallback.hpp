// The active-message fallback of a window in which some rank cannot map another: this rank's queues
// as an origin, and its service as a target, which goes on while the program computes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "progress/progress_reference.hpp"
#include "window/segment.hpp"
#include "window/server.hpp"
#include "window/target_queue.hpp"

namespace weft::impl::window {

/// It is made, used and dropped with the context entered.
class AmFallback final : BatchTransport::Reader, FailureListener {
 public:
  AmFallback(Communicator& communicator, const Segment& segment, Control& control, std::byte* base,
             const Regions& regions);

  /// The queue is made on first use, and never moves.
  TargetQueue& queue_to(Rank target);
  [[nodiscard]] std::span<TargetQueue* const> queues() const { return queue_list_; }
  /// Any thread may ask.
  [[nodiscard]] bool is_quiet() const { return transport_.is_quiet(); }

 private:
  /// An origin on another node, for whom this rank queues at its own lock.
  struct Waiter {
    Rank origin;
    LockKind kind;
    EpochLock::Ticket ticket;
  };

  void on_message(Rank from, Batch::Kind kind, std::span<const std::byte> message) override;
  bool on_turn() override;
  void on_peer_failed(Process process, const std::exception_ptr& error) override;
  void on_batch(Rank origin, BatchReader batch);
  Outcome on_notice(Rank from, const Command& notice, ReplyHead& head);
  Outcome lock_for(Rank origin, LockKind kind, ReplyHead& head);
  Outcome unlock_for(Rank origin);

  Communicator& communicator_;
  const Segment& segment_;
  Control& control_;
  Server server_;
  std::unordered_map<int, TargetQueue> queues_;
  std::vector<TargetQueue*> queue_list_;
  std::unordered_map<int, LockKind> holders_;
  std::vector<Waiter> waiters_;
  BatchTransport transport_;
  std::optional<ProgressReference> progress_reference_;
};

}  // namespace weft::impl::window
