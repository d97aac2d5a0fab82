// Pairs messages with receives in MPI's order, in constant time also under wildcards.
//
// A receive has one of four shapes: it names source and tag, leaves one open, or leaves both open.
// Each shape has its own hash tables, and a message is looked up by the key that it has in each.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "message/envelope_table.hpp"
#include "message/packet.hpp"
#include "message/payload_pool.hpp"
#include "message/request.hpp"

namespace weft::impl {

inline constexpr std::size_t receive_shapes = 4;

/// A message that came before its receive.
struct Arrival : ListHook {
  struct Filing : Filed {
    Arrival* arrival = nullptr;
  };

  static constexpr std::size_t short_size = 32;

  Envelope envelope;
  Process from{};
  bool is_offer = false;
  /// Of an eager message, only the size.
  Offer offer;
  /// An eager message's bytes, which lie in `short_payload` if they fit, and else in `block`.
  std::span<std::byte> payload;
  std::array<std::byte, short_size> short_payload{};
  PayloadPool::Block* block = nullptr;
  std::array<Filing, receive_shapes> filings;
};

class Matcher {
 public:
  void post(Request& receive) {
    const std::size_t shape = shape_of(receive.key);
    receive.posted_at = next_post_++;
    posted_[shape].insert(receive);
    if (shape != exact) ++posted_wildcards_;
  }

  void unpost(Request& receive) {
    const std::size_t shape = shape_of(receive.key);
    posted_[shape].erase(receive);
    if (shape != exact) --posted_wildcards_;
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

  void add(Arrival& arrival);
  void remove(Arrival& arrival);

  /// The earliest arrival that a receive with this key matches, if there is one.
  Arrival* find_arrival(const Envelope& key) {
    return arrivals_.empty() ? nullptr : look_up_arrival(key);
  }
  Arrival* find_offer(const Envelope& envelope, Process from, RequestId sender);

 private:
  static constexpr std::size_t exact = 0;
  static constexpr std::size_t open_source = 1;
  static constexpr std::size_t open_tag = 2;

  static std::size_t shape_of(const Envelope& key) {
    return (key.source == any_source ? open_source : 0) |
           (key.tag == Envelope::open_tag ? open_tag : 0);
  }
  static Envelope key_in(std::size_t shape, Envelope message);

  Request* earliest_with_wildcards(const Envelope& message, Request* earliest);
  Arrival* look_up_arrival(const Envelope& key);
  EnvelopeTable& arrivals_by(std::size_t shape);
  void file(Arrival& arrival, std::size_t shape);

  std::array<EnvelopeTable, receive_shapes> posted_;
  std::size_t posted_wildcards_ = 0;
  std::uint64_t next_post_ = 0;

  List<Arrival> arrivals_;
  /// Each holds all arrivals or none. It is filled when a receive of its shape first looks, and
  /// kept up until no arrival is left, so that nobody pays for shapes that they do not use.
  std::array<EnvelopeTable, receive_shapes> arrived_;
};

}  // namespace weft::impl
