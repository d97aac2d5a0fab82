// The packets of RMA, without their prefix `rma_`. The origin is on the left, the target on the
// right. A header's id names the origin's operation, and a request's value asks for an ack.
//
//   put ->, data ->...               <- ack, if one is wanted
//   signal ->                        <- ack, if one is wanted
//   atomic ->                        <- atomic_reply, with the old value; or <- ack
//   get ->                           <- get_reply, <- get_data...; or at any point <- ack
//   read_ or write_key_request ->    <- key; the network copies; key_release ->; or <- ack
//   get_by_write ->                  the network copies; <- ack; or as for a get
//   was_read or was_written ->       after a copy in the node, for a target that wants to know
//
// All go in the endpoint's bulk lane, so they keep their order, and data follows its packet.
#pragma once

#include <array>
#include <cstdint>

#include "endpoint/endpoint.hpp"
#include "rma/atomic.hpp"
#include "rma/descriptor.hpp"

namespace weft::impl::rma {

/// An `Update`, or the address and the key that a get by write is to write to.
using Operand = std::array<std::uint64_t, 3>;

struct Body {
  /// In `rma_key`, the id is the key and the offset the address.
  RemoteRange range;
  Operand operand{};
};

constexpr std::size_t body_size_of(PacketKind kind) {
  using enum PacketKind;
  if (kind == rma_get_by_write || kind == rma_atomic) return sizeof(Body);
  return (kind >= rma_put && kind <= rma_was_written) || kind == rma_key ? sizeof(RemoteRange) : 0;
}

/// Names an operation at its origin. It is reused once that has ended.
using OperationId = std::uint32_t;

inline bool wants_ack(const Header& request) { return value_in(request) != 0; }
inline Ack ack_in(const Header& header) { return static_cast<Ack>(value_in(header)); }
inline Header ack_for(OperationId operation, Ack ack) {
  return header_of(PacketKind::rma_ack, operation, static_cast<std::uint64_t>(ack));
}

/// A packet, and the data that follows it in as many more as it takes.
struct Outgoing {
  Header header;
  Body body;
  View data;
};

/// Leaves it to the caller to push. Returns the number of the last send, which gets `done`.
inline Backlog::Number add_to(Endpoint& peer, const Outgoing& packet, Completion done = {}) {
  const auto& [header, body, data] = packet;
  const View payload = View::of(&body, body_size_of(header.kind));
  if (data.size == 0) return peer.add_bulk(PendingSend::packet(header, payload, done));
  peer.add_bulk(PendingSend::packet(header, payload));
  const PacketKind kind =
      header.kind == PacketKind::rma_get_reply ? PacketKind::rma_get_data : PacketKind::rma_data;
  return peer.add_bulk(
      PendingSend::stream(header_of(kind, id_in(header)), data, peer.limits().payload, done));
}

inline Backlog::Number send_to(Endpoint& peer, const Outgoing& packet, Completion done = {}) {
  const Backlog::Number number = add_to(peer, packet, done);
  peer.push();
  return number;
}

/// The data that follows a packet, as it arrives.
struct Inflow {
  [[nodiscard]] bool admits(const Header& header) const {
    return header.size != 0 && header.size <= left && id_in(header) == id_in(first);
  }
  /// Empty without a target.
  [[nodiscard]] View next(std::size_t size) const {
    return target.size != 0 ? target.part(target.size - left, size) : View{};
  }
  /// Says whether that was the last of it. Without a target, it is discarded.
  bool take(Payload payload) {
    if (target.size != 0) store(next(payload.size()), payload);
    left -= payload.size();
    return left == 0;
  }

  Header first;
  View target;
  std::size_t left = 0;
};

}  // namespace weft::impl::rma
