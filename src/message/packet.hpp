// The packets of the message protocols.
//
// A short message goes at once, if its sender has credit:      eager ->
//                                                               <- credit, now and then
// Any other is offered, and waits for a matching receive:      offer ->
//                                                               <- answer, one or more
//                                                               data ->, or written ->
// The receiver chooses the route. Its answers ask for what it does not read by itself.
// A receiver that raises credit takes in a short offered one:  <- call
//                                                               payload ->
//                                                               <- answer
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "message/request_id.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

enum class PacketKind : std::uint8_t {
  // These carry a message's envelope.
  eager,
  offer,     ///< with an `Offer`
  withdraw,  ///< with the `Offer` that its sender wants to cancel

  // These name a request of the process they go to, and carry a value.
  answer,     ///< with an `Answer`
  data,       ///< the value is the payload's offset in the message
  written,    ///< the value is how many bytes went straight into the receiver's memory
  withdrawn,  ///< the offer was not yet matched, and now never will be
  credit,     ///< the value is the credit returned; it names no request
  call,       ///< there is room for the offered message before its receive; the value is a loan
  payload,    ///< that message. It names the sender's own request
};

struct Offer {
  /// How the receiver may read the message by itself.
  enum class Access : std::uint16_t {
    none,
    direct,   ///< it lies in one piece at `memory.address`
    exposed,  ///< by a transfer from `memory`
    mapped,   ///< as `direct`, and it is in the pool, at offset `memory.key` of the node's file
  };
  /// Why the message was not sent at once.
  enum class Cause : std::uint16_t {
    needs_receive,  ///< it is long or synchronous
    no_credit,
    in_pool,  ///< it would have gone at once from other memory
    called,   ///< never sent: the receiver's own mark, once it has called for the payload
  };

  std::uint64_t size = 0;
  RemoteMemory memory;
  RequestId sender{};
  Access access = Access::none;
  Cause cause = Cause::needs_receive;
};

struct Answer {
  /// How the sender writes at `address`. For all but the first, that is an offset in the node's
  /// file.
  enum class Writing : std::uint16_t {
    attached,  ///< by cross-memory attach
    mapped,    ///< with the stores that it finds fastest
    // The receiver is timing one of its routes.
    cached,
    past_caches,
  };

  /// The range of the message that the sender is to deliver, which may be empty.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  /// Where the receive buffer starts, if the sender may write there, or 0.
  RemoteAddress address = 0;
  RequestId receiver{};
  /// The receiver will neither ask for more nor read the sender's memory.
  std::uint16_t is_last = 1;
  Writing writing = Writing::attached;
};

inline Header header_for(PacketKind kind, RequestId request, std::uint64_t value = 0,
                         std::size_t size = 0) {
  return {kind, static_cast<std::uint32_t>(size), {.channel = request, .tag = value}};
}
inline RequestId request_in(const Header& header) { return RequestId{header.envelope.channel}; }
inline std::uint64_t value_in(const Header& header) { return header.envelope.tag; }

/// Whether the payload is all of its request's data.
inline bool carries_message(const Header& header) {
  return header.kind == PacketKind::eager ||
         (header.kind == PacketKind::payload && header.size != 0);
}

template <class Body>
Body body_in(std::span<const std::byte> payload) {
  Body body;
  std::memcpy(&body, payload.data(), sizeof body);
  return body;
}

/// The credit that an eager message takes: its payload, and about what holding it costs besides.
constexpr std::size_t credit_for(std::size_t payload) { return payload + 256; }

}  // namespace weft::impl
