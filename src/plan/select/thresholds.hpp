// The numbers that shape plans and that the cost model does not derive. Sizes are bytes of one
// block unless noted. A name that ends in `_from` is the least value that takes the path, one in
// `_up_to` the greatest.
#pragma once

#include <cstddef>

namespace weft::impl::threshold {

inline constexpr std::size_t kib = 1024;

// On the bank.

/// With fewer ranks a reduce is better off in a tree, whose leaves can run ahead of the root.
inline constexpr int bank_shared_reduce_ranks_from = 9;

/// The readers of longer blocks copy them from a scatter's root all at once, if there are several.
inline constexpr std::size_t bank_scatter_up_to = 64 * kib;

/// A long call is cut into this many fragments, if they are neither too short nor over a slot.
inline constexpr std::size_t bank_fragments = 8;
inline constexpr std::size_t bank_rooted_fragment_from = 8 * kib;
inline constexpr std::size_t bank_symmetric_fragment_from = 64 * kib;

// Where a single copy is preferred. Reductions stay on the bank, where operands are read in place.

inline constexpr std::size_t single_copy_from = 32 * kib;
/// More readers copy from the root's slot all at once, which beats the hops of a tree.
inline constexpr int single_copy_bcast_ranks_up_to = 2;

// Between pool buffers.

/// Shorter calls do not make up for waiting twice for all ranks.
inline constexpr std::size_t mapped_from = 8 * kib;
/// What a rank reduces or swaps at a time, so that it is still in the cache for the next step.
inline constexpr std::size_t mapped_piece = 32 * kib;
/// A shorter buffer tends to be in its owner's private cache, where writing to it is slow.
inline constexpr std::size_t mapped_writes_from = 1024 * kib;

// Over messages.

/// Past this, a plan that grows with the rank count is chosen only where there is no other.
inline constexpr int linear_ranks_up_to = 4096;
/// The same for a plan that keeps all ranks' blocks in scratch, by the sum of their sizes.
inline constexpr std::size_t whole_scratch_up_to = 512 * kib;

/// Reductions need scratch of a few fragments.
inline constexpr std::size_t reduction_fragment = 512 * kib;
/// Shorter where fragments pass through rank after rank.
inline constexpr std::size_t pipeline_fragment = 128 * kib;
/// Across nodes each costs system calls, so they grow up to this length while a call still has so
/// many for each rank that passes them on. Filling the pipeline then takes 3% of its time.
inline constexpr std::size_t network_fragment_up_to = 1024 * kib;
inline constexpr std::size_t network_fragments_per_relay = 32;
/// For each rank of a node that takes a share across the network, and for all of them together.
inline constexpr std::size_t share_fragment = 128 * kib;
inline constexpr std::size_t longest_fragment = 8192 * kib;
/// Scratch for messages in flight, past which their buffers are reused.
inline constexpr std::size_t staging_up_to = 64 * kib;

// On a network card.

/// Past this, a plan that grows with the rank count would not fit its queue.
inline constexpr int linear_chain_ranks_up_to = 64;
/// A reduction that needs more atomics than this goes to the processor.
inline constexpr std::size_t atomics_in_step_up_to = 128;
/// Of all a call's blocks together. Providers take no message of 2 GiB.
inline constexpr std::size_t chain_bytes_up_to = kib * kib * kib;

}  // namespace weft::impl::threshold
