// A rank's part in a window where not everyone maps everyone: its channels as an origin, and as a
// target the service that it gives while the program computes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "core/window/channel.hpp"
#include "core/window/segment.hpp"
#include "core/window/server.hpp"
#include "engine/service.hpp"

namespace weft::impl::rma {

/// It is made, used and dropped with the context entered.
class Relay final : Mailbox::Reader, LossListener {
 public:
  Relay(Communicator& communicator, const Segment& segment, Control& control, std::byte* base,
        const Regions& regions);

  /// It is made on first use, and never moves.
  Channel& channel_to(Rank target);
  [[nodiscard]] std::span<Channel* const> channels() const { return channel_list_; }
  /// Any thread may ask.
  [[nodiscard]] bool is_quiet() const { return mailbox_.is_quiet(); }

 private:
  /// An origin on another node, for whom this rank queues at its own lock.
  struct Waiter {
    Rank origin;
    LockKind kind;
    EpochLock::Ticket ticket;
  };

  void on_letter(Rank from, Letter::Kind kind, std::span<const std::byte> letter) override;
  bool on_turn() override;
  void on_loss(Process process, const std::exception_ptr& error) override;
  void on_batch(Rank origin, LetterReader batch);
  Outcome on_notice(Rank from, const Command& notice, ReplyHead& head);
  Outcome lock_for(Rank origin, LockKind kind, ReplyHead& head);
  Outcome unlock_for(Rank origin);

  Communicator& communicator_;
  const Segment& segment_;
  Control& control_;
  Server server_;
  std::unordered_map<int, Channel> channels_;
  std::vector<Channel*> channel_list_;
  std::unordered_map<int, LockKind> holders_;
  std::vector<Waiter> waiters_;
  Mailbox mailbox_;
  std::optional<Service> service_;
};

}  // namespace weft::impl::rma
