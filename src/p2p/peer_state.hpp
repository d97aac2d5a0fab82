// What the point-to-point protocols keep for each peer.
#pragma once

#include <memory>

#include "endpoint/endpoint.hpp"
#include "endpoint/scheme.hpp"
#include "p2p/request_id.hpp"

namespace weft::impl {

struct Request;
struct UnexpectedMessage;

struct P2pState final : PeerState {
  static constexpr ProtocolId protocol = ProtocolId::p2p;

  /// An unexpected rendezvous whose payload has been requested. It may be received meanwhile.
  struct RequestedPayload {
    UnexpectedMessage* message = nullptr;
    /// Tells this message from a later one in the same memory.
    std::uint64_t serial = 0;
    RequestId sender{};
    std::size_t size = 0;
  };

  /// The eager message whose data is arriving. It has a receive, or is an unexpected message.
  struct Inflow {
    Request* receive = nullptr;
    UnexpectedMessage* message = nullptr;
    /// Shorter than the message if that is truncated.
    View target;
    std::size_t size = 0;
    std::size_t arrived = 0;
  };

  static P2pState& of(Endpoint& peer) { return peer.state<P2pState>(); }

  /// What this process's eager messages have taken, less what the peer has returned or lent.
  std::ptrdiff_t credit_spent = 0;
  /// Freed by receives here, and not yet returned.
  std::size_t credit_owed = 0;
  /// What the peer has from the `CreditReserve`. Receives repay it before credit is returned.
  std::size_t credit_lent = 0;
  /// The most that this process can have had from the peer's reserve.
  std::size_t credit_borrowed = 0;
  /// In the order in which the payloads will come.
  Queue<RequestedPayload> requested;
  Inflow inflow;

  /// For messages between private buffers, and for those between two in the pool.
  std::unique_ptr<SchemeTuner> schemes;
  std::unique_ptr<SchemeTuner> pool_schemes;
};

}  // namespace weft::impl
