// The vocabulary of plans: slices of named spaces, and the steps that act on them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/types.hpp>

namespace weft::impl {

enum class Space : std::uint8_t {
  input,    ///< the call's send buffer, never written; a call in place does not use it
  output,   ///< the call's receive buffer
  scratch,  ///< private to one run of the plan, undefined at its start
  bank,     ///< the node's shared slots for this fragment, undefined at its start

  // Only in a mapped plan: what another rank has opened to this one. See `Plan::opened`.
  peer_input,  ///< never written
  peer_output,
};

constexpr bool is_peers(Space space) { return space >= Space::peer_input; }
/// 0 for `peer_input`, and 1 for `peer_output`.
constexpr std::size_t side_of(Space space) { return space == Space::peer_output ? 1 : 0; }

/// A range of packed bytes, never an address.
///
/// In `input` and `output`, `block` is the piece that belongs to one rank or neighbour (0 where
/// there is only one), and `offset` counts from where the running fragment starts in that block.
/// A slice may run on into the next blocks only in a call of one fragment with equal blocks.
/// In `bank`, `block` is the member of the bank who owns the slot. `scratch` is one block.
/// In `peer_input` and `peer_output`, `block` is the rank whose buffer it is.
struct Slice {
  Space space = Space::scratch;
  std::uint32_t block = 0;
  std::size_t offset = 0;
  std::size_t size = 0;

  [[nodiscard]] Slice part(std::size_t from, std::size_t bytes) const {
    return {space, block, offset + from, bytes};
  }
  bool operator==(const Slice&) const = default;
};

/// As the size of a slice in an elastic schedule of a v form: all of its block in the running call.
inline constexpr std::size_t whole_block = std::size_t{1} << 62;

enum class Action : std::uint8_t {
  send,    ///< `first` goes to `peer`
  recv,    ///< `target` comes from `peer`
  copy,    ///< `target` = `first`
  reduce,  ///< `target` = `first` op `second`; `target` may be exactly either operand
  signal,  ///< sets counter `index` of this rank's slot to the fragment's sequence number
  wait,    ///< until counter `index` in the slot of bank member `peer` has reached that number

  // The remote steps. Those with the same `peer` run one after another, in the order written.
  put,            ///< `first` goes to `target` in the space that `peer` has exposed
  remote_signal,  ///< once this rank's puts are there, sets `peer`'s counter `index` for this rank
  remote_wait,    ///< until `peer` has set this rank's counter `index` for it
};

constexpr bool is_remote(Action action) {
  return action == Action::put || action == Action::remote_signal || action == Action::remote_wait;
}

/// A rank that exposes a space has this many counters for each other rank.
inline constexpr std::uint16_t counters_per_partner = 4;

/// Each slot has this many counters. Counter 0 shares a cache line with a short slot's first bytes.
inline constexpr std::uint16_t counters_per_slot = 4;

struct Step {
  Action action{};
  /// For a message, its ordinal among this plan's messages from the same sender to the same
  /// receiver; for a signal or a wait, the counter.
  std::uint16_t index = 0;
  Rank peer = no_rank;
  Slice target;
  Slice first;
  Slice second;
};

constexpr bool touches_bank(const Step& step) {
  return step.target.space == Space::bank || step.first.space == Space::bank ||
         step.second.space == Space::bank;
}

constexpr bool writes_bank(const Step& step) {
  return step.action == Action::signal || step.target.space == Space::bank;
}

}  // namespace weft::impl
