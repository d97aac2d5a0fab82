// What an algorithm may know of a collective call and of the ranks that make it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/types.hpp>

namespace weft::impl {

/// The comments give the blocks of `input` and `output` on n ranks. In place, there is no `input`
/// and the data starts in `output`, where MPI puts it, unless noted.
enum class Collective : std::uint8_t {
  barrier,
  fanin,                 ///< no data: the root leaves only when all have entered
  fanout,                ///< no data: nobody leaves before the root has entered
  bcast,                 ///< output: 1, on every rank
  reduce,                ///< input: 1; output: 1, at the root
  allreduce,             ///< input: 1; output: 1
  scan,                  ///< as allreduce
  exscan,                ///< as allreduce; rank 0's output is left alone
  reduce_scatter_block,  ///< input: n; output: 1. In place, output: n, and the result is in block 0
  gather,                ///< input: 1; output: n, at the root
  scatter,               ///< input: n, at the root; output: 1. In place, the root has only `input`
  allgather,             ///< input: 1; output: n
  alltoall,              ///< input: n; output: n
  neighbor_allgather,    ///< input: 1; output: one for each source
  neighbor_alltoall,     ///< input: one for each destination; output: one for each source

  // From here on blocks differ in size, and each has its own place and layout (MPI's v and w).
  gatherv,
  scatterv,
  allgatherv,
  alltoallv,
  neighbor_allgatherv,
  neighbor_alltoallv,
  /// input: 1, the whole vector; output: 1, this rank's share. In place, output is the whole
  /// vector, and the result is at its start. The shares' sizes are in `Call::shares`.
  reduce_scatter,
};

constexpr bool has_equal_blocks(Collective kind) { return kind < Collective::gatherv; }

constexpr bool is_reduction(Collective kind) {
  return (kind >= Collective::reduce && kind <= Collective::reduce_scatter_block) ||
         kind == Collective::reduce_scatter;
}

constexpr bool only_synchronizes(Collective kind) { return kind < Collective::bcast; }

constexpr bool has_root(Collective kind) {
  using enum Collective;
  return (kind >= fanin && kind <= reduce) || kind == gather || kind == scatter ||
         kind == gatherv || kind == scatterv;
}

std::string_view name_of(Collective kind);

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
  bool is_on : 1 = false;
  /// The card cannot start a send upon the end of another.
  bool relays_sends : 1 = false;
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
  /// A persistent call may start in any order with others, so it cannot use the rotating bank.
  bool persistent = false;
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
};

}  // namespace weft::impl
