// The target's side of RMA: the handlers that serve other processes' operations on the regions that
// one context has exposed.
#pragma once

#include <vector>

#include "endpoint/endpoint_table.hpp"
#include "rma/packets.hpp"
#include "rma/region_table.hpp"

namespace weft::impl::rma {

class Target final : public Protocol, FailureListener {
 public:
  Target(EndpointTable& endpoints, RegionTable& regions);

  /// Replaces the unposted replies that carry this region's data or key with refusals.
  void recall(const Region& region);

 private:
  /// An origin's operation, which has a hold on its region.
  struct Use {
    OperationId operation = 0;
    Region* region = nullptr;
    Permission use{};
    RemoteRange range;
  };
  struct Reply {
    Use use;
    PacketKind kind{};
    Backlog::Number send = 0;
  };
  struct OriginState final : PeerState {
    static constexpr ProtocolId protocol = ProtocolId::rma_target;

    /// The arriving data of a put.
    Inflow inflow;
    /// Its region is null unless a put was granted.
    Use put;
    Ack put_ack{};
    std::vector<Use> key_holders;
    std::vector<Use> writes;
    /// The replies that are not yet locally complete, in order.
    Queue<Reply> replies;
  };

  OriginState& state_of(Endpoint& origin);
  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  View place_for(Endpoint& from, const Header& header) override;
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;

  void on_put(Endpoint& from, const Header& header, Payload payload);
  void on_request(Endpoint& from, const Header& header, Payload payload);
  void on_copied(Endpoint& from, const Header& header, Payload payload);
  void on_data(Endpoint& from, const Header& header, Payload payload);
  void on_key_release(Endpoint& from, const Header& header, Payload payload);

  void end_put(Endpoint& from);
  void apply_atomic(Endpoint& from, const Use& use, const Update& update);
  void send_contents(Endpoint& to, const Use& read);
  void send_key(Endpoint& to, const Use& holder);
  void release_key(Endpoint& from, OperationId operation, bool was_used);
  void write_contents(Endpoint& to, const Use& read, const RemoteMemory& landing);
  void on_written(std::uint64_t label, bool succeeded);
  void reply(Endpoint& to, const Use& use, const Outgoing& packet);
  void on_replied(std::uint64_t origin, bool succeeded);
  static Use take_use(std::vector<Use>& uses, OperationId operation);

  EndpointTable& endpoints_;
  RegionTable& regions_;
  /// The endpoints that have an `OriginState`.
  std::vector<Endpoint*> origins_;
};

}  // namespace weft::impl::rma
