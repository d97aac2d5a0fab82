// The packets of remote memory. The origin of an operation is on the left, the owner on the right.
//
//   put or letter ->, data ->...     <- verdict, if one is wanted
//   signal ->                        <- verdict, if one is wanted
//   update ->                        <- fetched; or <- verdict
//   get ->                           <- contents, <- data...; or at any point <- verdict
//   borrow ->                        <- key; the network copies; give_back ->; or <- verdict
//   push ->                          the network copies; <- verdict; or as for a get
//   was_read or was_written ->       after a copy in the node, for an owner who wants to know
//
// Nothing comes between a packet and its data, so `data` needs no address.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "remote/descriptor.hpp"
#include "remote/host.hpp"
#include "remote/update.hpp"

namespace weft::impl::remote {

enum class Verb : int {
  // These carry a `Claim` and a `Rider`.
  push,
  update,

  // These carry a `Claim`, and say whether a verdict is wanted.
  put,
  get,
  signal,
  borrow_to_read,
  borrow_to_write,
  was_read,
  was_written,
  letter,  ///< only the claim's length counts

  key,  ///< carries a `Claim` whose id is the key and whose offset is the address
  contents,
  fetched,  ///< its value is the one from before the update
  verdict,
  give_back,  ///< its value says whether the transfer was made
  data,
  nudge,  ///< wakes an owner who waits to withdraw
};

/// An `Update`, or the address and the key that a push is to write to.
using Rider = std::array<std::uint64_t, 3>;

struct Body {
  Claim claim;
  Rider rider{};
};

constexpr std::uint32_t body_size_of(Verb verb) {
  if (verb < Verb::push || verb > Verb::key) return 0;
  return verb < Verb::put ? sizeof(Body) : sizeof(Claim);
}

inline constexpr std::size_t longest_letter = 128 << 20;

/// Names an operation at its origin. It is reused once that has ended.
using Ticket = std::uint32_t;

inline Header header_of(Verb verb, Ticket ticket, std::uint64_t value = 0) {
  return {remote_packet,
          body_size_of(verb),
          {.channel = ticket, .source = Rank{static_cast<int>(verb)}, .tag = value}};
}
inline Verb verb_in(const Header& header) { return static_cast<Verb>(int{header.envelope.source}); }
inline Ticket ticket_in(const Header& header) { return header.envelope.channel; }
inline bool wants_verdict(const Header& header) { return header.envelope.tag != 0; }
inline Verdict verdict_in(const Header& header) {
  return static_cast<Verdict>(header.envelope.tag);
}

inline Header verdict_for(Ticket ticket, Verdict verdict) {
  return header_of(Verb::verdict, ticket, static_cast<std::uint64_t>(verdict));
}

inline Body read_body(std::span<const std::byte> payload) {
  Body body;
  std::memcpy(static_cast<void*>(&body), payload.data(), payload.size());
  return body;
}

}  // namespace weft::impl::remote
