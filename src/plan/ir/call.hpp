// What an algorithm may know of a collective call and of the ranks that make it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/detail/collective_record.hpp>
#include <weft/types.hpp>

#include "plan/ir/team.hpp"

namespace weft::impl {

using BlockCount = CollectiveRecord::Blocks;
using RootRole = CollectiveRecord::Root;

constexpr std::string_view name_of(Collective kind) { return record_of(kind).name; }
constexpr bool has_root(Collective kind) { return record_of(kind).root != RootRole::none; }

/// Data flows one way, so some ranks can be fragments ahead of others.
constexpr bool is_one_way(Collective kind) {
  return has_root(kind) || record_of(kind).reduces > CollectiveRecord::Reduces::all_ranks;
}

constexpr bool only_synchronizes(Collective kind) {
  return record_of(kind).output == BlockCount::none;
}

constexpr bool is_with_neighbours(Collective kind) {
  return record_of(kind).output == BlockCount::per_source;
}

/// Whether all ranks know one size of block. Ranks that are not neighbours need not agree on one.
constexpr bool has_common_size(Collective kind) {
  return has_equal_blocks(kind) && !is_with_neighbours(kind);
}

/// As a root on an intercommunicator: this very rank. The others in its group pass `no_rank`.
inline constexpr Rank this_rank_is_root{-3};

/// What a card's atomics can do for a call's operator and type.
enum class Atomics : std::uint8_t {
  none,
  in_order,  ///< swapping the operands might change a bit
  in_any_order,
};

/// Whether a network card is to run the call, and with what means.
struct Offload {
  /// The same on all ranks.
  bool is_on = false;
  /// The card cannot start a send upon the end of another.
  bool relays_sends = false;
  Atomics atomics = Atomics::none;
  std::uint8_t longest_atomic_log2 = 12;

  [[nodiscard]] std::size_t longest_atomic() const { return std::size_t{1} << longest_atomic_log2; }
};

struct Call {
  Collective kind{};
  /// Between the groups of an intercommunicator, where `root` and the blocks count in the remote
  /// group.
  bool is_inter = false;
  bool in_place = false;
  bool commutative = true;
  /// Such as a persistent call that has found no room for a bank of its own.
  bool lacks_bank = false;
  /// Asks for a schedule that serves all calls of this one's size class: see
  /// `Schedule::is_elastic`.
  bool is_elastic = false;
  Offload offload;
  Rank root{};
  /// The size of each block, where they are equal.
  Bytes block_size{};
  /// Reductions cut their data only at multiples of this.
  Bytes element_size{1};

  /// Where blocks differ, the size of each one that this rank has in `input` and in `output`.
  std::span<const Bytes> input_sizes;
  std::span<const Bytes> output_sizes;
  std::span<const Bytes> shares;
};

class Placement;
struct Policy;

/// The ranks of a communicator, as one of them sees them.
struct TeamInfo {
  int size = 1;
  Rank self{};
  /// The ranks of each node share a bank. Plans name its slots by their owners' ranks.
  bool has_bank = false;
  /// Other communicators of the same ranks may have one, and reductions must give their bits.
  bool may_have_bank = false;
  /// A long message, copied once, beats two copies through the bank. All ranks agree on this.
  bool prefers_single_copy = false;
  /// A call may have to be given up halfway, so no rank may reach into another's buffers.
  bool expects_losses = false;

  /// This rank's neighbours in block order, with repeats and `no_rank` allowed. The k-th block
  /// sent to a rank is the k-th that it receives from this one, except on a grid.
  std::span<const Rank> sources;
  std::span<const Rank> destinations;
  /// Neighbours come in (lower, upper) pairs, and what goes to the lower one arrives as its upper.
  bool is_grid = false;

  /// Null for ranks on one socket.
  const Placement* placement = nullptr;
  /// Null for the default.
  const Policy* policy = nullptr;

  /// Where the two groups of an intercommunicator lie among the ranks of both.
  Members local_group;
  Members remote_group;
};

}  // namespace weft::impl
