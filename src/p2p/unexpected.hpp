// Messages that came before their receives.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "base/pool.hpp"
#include "p2p/envelope_table.hpp"
#include "p2p/packets.hpp"
#include "p2p/payload_pool.hpp"

namespace weft::impl {

/// A receive names source and tag, leaves one of them open, or leaves both open.
inline constexpr std::size_t receive_shapes = 4;

struct UnexpectedMessage : ListHook {
  struct Filing : Filed {
    UnexpectedMessage* message = nullptr;
  };

  static constexpr std::size_t short_size = 32;

  /// Whether its send is incomplete, and may be cancelled.
  [[nodiscard]] bool awaits_cts() const { return is_rts || rts.cause == Rts::Cause::synchronous; }

  Envelope envelope;
  Process from{};
  /// Its payload is still with its sender.
  bool is_rts = false;
  /// Of an eager message, only the size, and the sender and the cause if it is synchronous.
  Rts rts;
  /// An eager message's bytes, which lie in `short_payload` if they fit, and else in `block`.
  std::span<std::byte> payload;
  std::array<std::byte, short_size> short_payload{};
  PayloadPool::Block* block = nullptr;
  /// For each shape of receive, and last by its send, for cancelling.
  std::array<Filing, receive_shapes + 1> filings;
};

/// The memory of unexpected messages.
class UnexpectedPool {
 public:
  UnexpectedMessage& take(Process from, const Envelope& envelope, const Rts& rts) {
    UnexpectedMessage& message = messages_.take();
    message.envelope = envelope;
    message.from = from;
    message.is_rts = true;
    message.rts = rts;
    return message;
  }

  /// Gives the message room for its payload, which makes it an eager one.
  View make_room(UnexpectedMessage& message, std::size_t size) {
    message.block = size > UnexpectedMessage::short_size ? &payloads_.take(size) : nullptr;
    message.payload = {
        message.block != nullptr ? message.block->data() : message.short_payload.data(), size};
    message.is_rts = false;
    return View::of(message.payload.data(), size);
  }
  void fill(UnexpectedMessage& message, Payload payload) {
    copy(make_room(message, payload.size()), View::of(payload.data(), payload.size()));
  }

  void give_back(UnexpectedMessage& message) {
    if (!message.is_rts && message.block != nullptr) payloads_.give_back(*message.block);
    messages_.give_back(message);
  }

  /// The messages in use and the spare ones. Only those that wait in a matcher are linked.
  std::deque<UnexpectedMessage>& all() { return messages_.all(); }

 private:
  Pool<UnexpectedMessage> messages_;
  PayloadPool payloads_;
};

}  // namespace weft::impl
