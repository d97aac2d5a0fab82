// The origin's side of the operations that involve their target or the network, from their start
// to their end.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "endpoint/endpoint_table.hpp"
#include "rma/operation.hpp"
#include "rma/region_table.hpp"

namespace weft::impl::rma {

class Origin final : public Protocol, FailureListener {
 public:
  /// `reporter` is deferred whenever `launch_unblocked` or `report_next` has something to do.
  Origin(EndpointTable& endpoints, RegionTable& regions, DeferredWork& reporter);

  Started start(Endpoint& target, const Operation& wanted, const Notification& notification);
  /// Accounts for a put or a get that has succeeded.
  Started end_transfer(Route route, Permission use, const Local& here);
  [[nodiscard]] std::uint64_t transfers_by(Route route) const {
    return transfers_[static_cast<std::size_t>(route)];
  }

  /// Launches the signals that no longer could overtake anything, and what waits behind them.
  void launch_unblocked();
  /// Tells the observer of the oldest ended operation, and says whether there was one.
  bool report_next();

 private:
  struct TargetState final : PeerState {
    static constexpr ProtocolId protocol = ProtocolId::rma_origin;

    /// How many operations a signal could overtake.
    std::size_t overtakable = 0;
    /// A signal that waits for those, and all operations after it.
    Queue<Operation*> waiting;
    /// The arriving data of a get.
    Inflow inflow;
  };

  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  View place_for(Endpoint& from, const Header& header) override;
  [[nodiscard]] bool expects(const Endpoint& from, const Header& header) const;
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;

  void on_key(Endpoint& from, const Header& header, Payload payload);
  void on_get_reply(Endpoint& from, const Header& header, Payload payload);
  void on_get_data(Endpoint& from, const Header& header, Payload payload);
  void on_atomic_reply(Endpoint& from, const Header& header, Payload payload);
  void on_ack(Endpoint& from, const Header& header, Payload payload);

  Operation& add(const Operation& wanted);
  void retire(Operation& operation);
  void launch_waiting(TargetState& target);
  void launch(Operation& operation);
  void use_rdma(Operation& operation);
  void on_transferred(std::uint64_t id, bool succeeded);
  void do_without_key(Operation& operation);
  void ask(Operation& operation);
  void on_sent(std::uint64_t id, bool succeeded);
  void set_overtakable(Operation& operation, bool can_be_overtaken);
  void end(Operation& operation, Ack ack);

  EndpointTable& endpoints_;
  RegionTable& regions_;
  DeferredWork& reporter_;
  /// By id.
  std::deque<Operation> operations_;
  std::vector<OperationId> spare_ids_;
  Queue<TargetState*> unblocked_;
  Queue<Operation*> ended_;
  std::array<std::uint64_t, static_cast<std::size_t>(Route::packets) + 1> transfers_{};
};

}  // namespace weft::impl::rma
