// The packets of remote memory. The origin of an operation is on the left, the owner on the right.
//
//   put ->, data ->...     <- verdict, if one is wanted
//   signal ->              <- verdict, if one is wanted
//   get ->                 <- contents, <- data...; or at any point <- verdict
//   borrow ->              <- key; the network copies; give_back ->; or <- verdict
//
// Nothing comes between a `put` or `contents` and its data, so `data` needs no address.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "remote/descriptor.hpp"
#include "remote/host.hpp"

namespace weft::impl::remote {

enum class Verb : int {
  // These carry a `Claim`, and say whether a verdict is wanted.
  put,
  get,
  signal,
  borrow_to_read,
  borrow_to_write,

  key,  ///< carries a `Claim` whose id is the key and whose offset is the address
  contents,
  verdict,
  give_back,
  data,
  nudge,  ///< wakes an owner who waits to withdraw
};

constexpr bool carries_claim(Verb verb) { return verb >= Verb::put && verb <= Verb::key; }

/// Names an operation at its origin. It is reused once that has ended.
using Ticket = std::uint32_t;

inline Header header_of(Verb verb, Ticket ticket, std::uint64_t value = 0) {
  return {remote_packet,
          carries_claim(verb) ? std::uint32_t{sizeof(Claim)} : 0,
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

inline Claim claim_in(std::span<const std::byte> payload) {
  Claim claim;
  std::memcpy(&claim, payload.data(), sizeof claim);
  return claim;
}

}  // namespace weft::impl::remote
