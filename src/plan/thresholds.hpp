// Every number that selection and the algorithms tune. Sizes are bytes of one block unless noted.
// A name that ends in `_from` is the least value that takes the path, one in `_up_to` the greatest.
#pragma once

#include <cstddef>

namespace weft::impl::threshold {

inline constexpr std::size_t kib = 1024;

// On the bank.

/// Every rank reads every other's slot; past this, short calls climb a tree.
inline constexpr int bank_flat_ranks_up_to = 8;
inline constexpr int bank_tree_radix = 4;
/// Every rank of an allreduce reduces the whole vector. Two ranks do so at any size.
inline constexpr std::size_t bank_flat_allreduce_up_to = 2 * kib;
/// Many ranks gather blocks this short up a tree, and then read them all from one slot.
inline constexpr std::size_t bank_tree_allgather_up_to = 128;
/// Bytes of a fragment for each rank, from which every rank reduces its own share.
inline constexpr std::size_t bank_share_from = 512;
/// With fewer ranks, the root of a long reduce has less to do in a binomial tree than with shares.
inline constexpr int bank_shared_reduce_ranks_from = 9;
/// Room in a slot for each peer, below which an alltoall that needs fragments sends messages.
inline constexpr std::size_t bank_alltoall_room_from = 2 * kib;

/// A long call is cut into this many fragments, if they are neither too short nor over a slot.
inline constexpr std::size_t bank_fragments = 8;
inline constexpr std::size_t bank_rooted_fragment_from = 8 * kib;
inline constexpr std::size_t bank_symmetric_fragment_from = 64 * kib;

// Where a single copy is preferred. Reductions stay on the bank, where operands are read in place.

inline constexpr std::size_t single_copy_from = 32 * kib;
/// More readers copy from the root's slot all at once, which beats the hops of a tree.
inline constexpr int single_copy_bcast_ranks_up_to = 2;

// Over messages.

inline constexpr int short_tree_radix = 4;
/// Broadcasts and reductions are bound by bandwidth.
inline constexpr std::size_t long_from = 16 * kib;
/// Exchanging with every rank at once costs no more than the hops of a logarithmic algorithm.
inline constexpr int direct_ranks_up_to = 4;
/// A ring's hops, and its plan, grow with the rank count.
inline constexpr int ring_ranks_up_to = 4096;
/// Bytes that each hop of a ring carries.
inline constexpr std::size_t ring_piece_from = 8 * kib;
inline constexpr std::size_t tree_gather_up_to = 1 * kib;
inline constexpr std::size_t bruck_alltoall_up_to = 128;
inline constexpr int bruck_alltoall_ranks_from = 16;
inline constexpr int direct_allgatherv_ranks_up_to = 32;
/// Bytes for each rank, from which a scan's fragments fill the pipeline of a chain.
inline constexpr std::size_t chain_scan_share_from = 64 * kib;

/// Reductions need scratch of a few fragments.
inline constexpr std::size_t reduction_fragment = 512 * kib;
/// Shorter where fragments pass through rank after rank.
inline constexpr std::size_t pipeline_fragment = 128 * kib;
/// Scratch for messages in flight, past which their buffers are reused.
inline constexpr std::size_t staging_up_to = 64 * kib;

}  // namespace weft::impl::threshold
