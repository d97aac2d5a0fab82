// What the point-to-point layer needs of a transport whose provider matches users' messages.
//
// Its connections send those messages under match bits, where they wait in the provider until a
// receive is posted to it. A *drain* is a wildcard receive for anything, posted behind the others.
// It brings out the messages that no receive has matched, in their order.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "transport/transport.hpp"

namespace weft::impl {

/// The kinds of packet that stand for the values of `MatchProtocol`.
struct MatchedKinds {
  PacketKind eager;
  PacketKind synchronous;
  /// Its envelope has the number of the send in `context_id`, and nothing else.
  PacketKind acknowledgement;
  PacketKind cancellation;
};

/// All of these may post, and must not poll.
class MatchSink {
 public:
  /// The transport's connection to this peer.
  virtual Connection& connection_with(Process peer) = 0;
  /// A posted receive has got a packet that the poll's `PacketSink` admits.
  virtual void on_matched(std::uint32_t label, Process from, const Header& header,
                          std::span<const std::byte> payload) = 0;
  /// A posted receive has ended with nothing, or with something that was dropped.
  virtual void on_returned(std::uint32_t label, bool was_cancelled) = 0;
  /// As `on_matched`, for a packet that no posted receive was for.
  virtual void on_unmatched(Process from, const Header& header,
                            std::span<const std::byte> payload) = 0;
  /// At the end of each poll.
  virtual void on_polled() = 0;

 protected:
  ~MatchSink() = default;
};

class MatchingProvider {
 public:
  /// Must come before the first connection and the first poll.
  virtual void attach(MatchSink& sink, const MatchedKinds& kinds) = 0;

  /// How many more receives may be posted.
  [[nodiscard]] virtual std::size_t room() const = 0;
  /// Needs room, and no posted drain. `sender` is the process of the key's source. False if the
  /// receive is refused.
  virtual bool post(const Envelope& key, std::optional<Process> sender, std::uint32_t label) = 0;
  /// The receive may still be matched. Does nothing for a label that is not posted.
  virtual void cancel(std::uint32_t label) = 0;

  /// Posts drains in the place of those that have ended.
  virtual void drain() = 0;
  /// Cancelled drains may still bring messages, until `is_draining` is false.
  virtual void cancel_drains() = 0;
  [[nodiscard]] virtual bool is_draining() const = 0;
  /// Whether a peer waits for its messages to be taken out of the provider.
  [[nodiscard]] virtual bool needs_draining() const = 0;

 protected:
  ~MatchingProvider() = default;
};

}  // namespace weft::impl
