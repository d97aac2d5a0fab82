// The packets of the point-to-point protocols. The sender is on the left.
//
//   Eager, for a short message whose sender has credit:     eager ->
//                                                           <- credit, now and then
//   A synchronous one too:                                  eager_sync ->
//                                                           <- cts, once it has matched
//   On a network, a medium one too:                         eager_head ->, eager_data ->...
//   Rendezvous, for any other. It waits for its receive:    rts ->
//                                                           <- cts, one or more
//                                                           data ->..., or fin ->
//   Cancelling a rendezvous that has not matched:           cancel ->
//                                                           <- cancelled
//   Taking in a short one, when credit has been raised:     <- payload_request
//                                                           payload ->
//                                                           <- cts
//
// The receiver of a rendezvous chooses the scheme, and asks only for what it does not read itself.
// A header's id names a request of the process that the packet goes to, and in `payload` one of its
// sender's. Its value is the payload's offset in `data` and `eager_data`, the bytes that the sender
// has written in `fin`, and an amount of credit in `credit` and `payload_request`.
#pragma once

#include <cstdint>

#include "endpoint/active_message.hpp"
#include "endpoint/transfer.hpp"
#include "p2p/request_id.hpp"

namespace weft::impl {

struct EagerHead {
  std::uint64_t size = 0;
};

/// Request to send.
struct Rts {
  /// Why the message was not sent eagerly.
  enum class Cause : std::uint16_t {
    needs_receive,  ///< it is long or synchronous
    no_credit,
    in_pool,      ///< it would have been, from other memory
    requested,    ///< never sent: the receiver's own mark, once it has requested the payload
    synchronous,  ///< never sent: the receiver's mark of an `eager_sync`
  };

  /// How the sender would take such a message from the receiver while both are sending. If the two
  /// took different ways, one would make three copies and the other one.
  enum class Advice : std::uint8_t { none, get, put };

  [[nodiscard]] RemoteBuffer buffer() const { return {memory, kind}; }

  std::uint64_t size = 0;
  RemoteMemory memory;
  RequestId sender{};
  RemoteBuffer::Kind kind{};
  Advice advice = Advice::none;
  Cause cause = Cause::needs_receive;
};

/// Clear to send.
struct Cts {
  /// A cell of shared memory has room for a buffer's address or its offset, but not for both.
  void open(const RemoteBuffer& target) {
    kind = target.kind;
    place = kind == RemoteBuffer::Kind::mapped ? target.memory.key : target.memory.address;
  }
  [[nodiscard]] RemoteBuffer target() const {
    if (kind == RemoteBuffer::Kind::mapped) return {{.key = place + offset}, kind};
    return {{.address = place + offset}, kind};
  }

  /// It only says that the message has matched, which the profile needs to know.
  [[nodiscard]] bool is_notice() const { return is_last == 0 && length == 0; }

  /// The range of the message that the sender is to deliver, which may be empty.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  /// Where the receive buffer starts, if the sender may write there.
  std::uint64_t place = 0;
  RequestId receiver{};
  /// The receiver will neither ask for more nor read the sender's memory.
  std::uint16_t is_last = 1;
  RemoteBuffer::Kind kind{};
  /// As in `Transfer`.
  std::uint8_t streams = 0;
};

/// A user's tag leaves room for the id of the send above it, in the header of an `eager_sync`.
inline constexpr int sender_shift = 32;

inline RequestId request_in(const Header& header) { return RequestId{id_in(header)}; }

/// The credit that an eager message takes: its payload, and about what holding it costs besides.
constexpr std::size_t credit_for(std::size_t payload) { return payload + 256; }

}  // namespace weft::impl
