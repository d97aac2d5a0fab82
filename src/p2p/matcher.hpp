// Pairs messages with receives in MPI's order, in constant time also under wildcards.
//
// A receive has one of four shapes: it names source and tag, leaves one open, or leaves both open.
// Each shape has its own hash tables, and a message is looked up by the key that it has in each.
#pragma once

#include <array>
#include <cstdint>

#include "p2p/envelope_table.hpp"
#include "p2p/request.hpp"
#include "p2p/unexpected.hpp"

namespace weft::impl {

class Matcher {
 public:
  void post(Request& receive) {
    const std::size_t shape = shape_of(receive.key);
    receive.posted_at = next_post_++;
    posted_[shape].insert(receive);
    if (shape != exact) ++posted_wildcards_;
    ++entries_;
  }

  void unpost(Request& receive) {
    const std::size_t shape = shape_of(receive.key);
    posted_[shape].erase(receive);
    if (shape != exact) --posted_wildcards_;
    --entries_;
  }

  /// Takes out the earliest posted receive that this message matches, if there is one.
  Request* take_receive(const Envelope& message) {
    auto* receive = static_cast<Request*>(posted_[exact].find(message));
    if (posted_wildcards_ != 0) receive = earliest_with_wildcards(message, receive);
    if (receive != nullptr) unpost(*receive);
    return receive;
  }

  [[nodiscard]] bool has_receives() const {
    return !posted_[exact].empty() || posted_wildcards_ != 0;
  }

  /// Whether there is neither a receive nor a message.
  [[nodiscard]] bool is_empty() const { return entries_ == 0; }

  void add(UnexpectedMessage& message);
  void remove(UnexpectedMessage& message);

  /// The earliest unexpected message that a receive with this key matches, if there is one.
  UnexpectedMessage* find_unexpected(const Envelope& key) {
    return unexpected_.empty() ? nullptr : look_up_unexpected(key);
  }
  /// The unexpected message of that send, if it `awaits_cts`.
  UnexpectedMessage* find_by_send(Process from, RequestId sender);

 private:
  static constexpr std::size_t exact = 0;
  static constexpr std::size_t open_source = 1;
  static constexpr std::size_t open_tag = 2;
  /// No receive has this shape.
  static constexpr std::size_t by_send = receive_shapes;

  static std::size_t shape_of(const Envelope& key) {
    return (key.source == any_source ? open_source : 0) |
           (key.tag == Envelope::open_tag ? open_tag : 0);
  }
  static Envelope key_in(std::size_t shape, Envelope message);

  Request* earliest_with_wildcards(const Envelope& message, Request* earliest);
  UnexpectedMessage* look_up_unexpected(const Envelope& key);
  EnvelopeTable& unexpected_by(std::size_t shape);
  void file(UnexpectedMessage& message, std::size_t shape);

  std::size_t entries_ = 0;
  std::array<EnvelopeTable, receive_shapes> posted_;
  std::size_t posted_wildcards_ = 0;
  std::uint64_t next_post_ = 0;

  List<UnexpectedMessage> unexpected_;
  /// Each table holds all unexpected messages or none. It is filled when a receive of its shape
  /// first looks, and kept up until none is left, so that unused shapes cost nothing.
  std::array<EnvelopeTable, receive_shapes + 1> unexpected_by_shape_;
};

}  // namespace weft::impl
