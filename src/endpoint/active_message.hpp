// Every packet is an active message: its header names the handler that runs where it arrives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "transport/transport.hpp"

namespace weft::impl {

/// The handlers' ids. p2p/packets.hpp, message_layer.hpp, assisted_copies.hpp and rma/packets.hpp
/// describe the protocols.
enum class PacketKind : std::uint8_t {
  // These have a message's envelope in their header.
  eager,
  eager_sync,
  eager_head,
  rts,
  cancel,

  // All others have an id and a value there.
  eager_data,
  cts,
  data,
  fin,
  cancelled,
  credit,
  payload_request,
  payload,

  message,
  copy_read,
  copy_write,
  copy_done,

  // From the origin of an RMA operation to its target.
  rma_put,
  rma_get,
  rma_get_by_write,
  rma_signal,
  rma_atomic,
  rma_read_key_request,
  rma_write_key_request,
  rma_was_read,
  rma_was_written,
  rma_data,
  rma_key_release,

  // And back.
  rma_key,
  rma_get_reply,
  rma_get_data,
  rma_atomic_reply,
  rma_ack,
};

inline constexpr std::size_t packet_kinds = static_cast<std::size_t>(PacketKind::rma_ack) + 1;

/// For a packet without an envelope. `id` names an operation to the protocol.
inline Header header_of(PacketKind kind, std::uint32_t id, std::uint64_t value = 0) {
  return {kind, 0, {.context_id = id, .tag = value}};
}
inline std::uint32_t id_in(const Header& header) { return header.envelope.context_id; }
inline std::uint64_t value_in(const Header& header) { return header.envelope.tag; }

/// What an arriving packet carries. It lasts until its handler returns.
using Payload = std::span<const std::byte>;

/// Copies a payload, unless the transport has put it in its place.
inline void store(const View& place, Payload payload) {
  if (place.is_contiguous() && place.base == payload.data()) return;
  copy(place, View::of(payload.data(), payload.size()));
}

/// A payload that is shorter than `Body` leaves the rest at its defaults.
template <class Body>
Body body_in(Payload payload) {
  Body body;
  std::memcpy(static_cast<void*>(&body), payload.data(), std::min(payload.size(), sizeof body));
  return body;
}

}  // namespace weft::impl
