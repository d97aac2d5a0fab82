#include "plan/select/catalog.hpp"

#include <algorithm>
#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/algorithms/bank.hpp"
#include "plan/ir/arguments.hpp"

namespace weft::impl {
namespace {

// A ring sends its neighbour up to two messages for each rank, and their ordinals have 16 bits.
constexpr int most_on_ring = 1 << 15;

namespace listing {

using enum Collective;
using enum SlotUse;
using P = PlanBuilder&;
using A = const Arguments&;

constexpr Traits plain{};
constexpr Traits radix{.radices = 1};
constexpr Traits two_radices{.radices = 2};
constexpr Traits whole{.radices = 1, .is_whole = true};
constexpr Traits linear{.is_linear = true};
constexpr Traits chain{.is_pipelined = true, .is_linear = true};
constexpr Traits ring{.is_linear = true, .most_ranks = most_on_ring};
constexpr Traits reducing_ring{.keeps_order = false, .is_linear = true, .most_ranks = most_on_ring};
constexpr Traits throttled{.radices = 1, .usual_radix = 8, .is_linear = true};
constexpr Traits bank_flat{.is_linear = true, .slot_use = one_block};
constexpr Traits bank_tree{.radices = 1, .usual_radix = 4, .slot_use = one_block};

// These serve blocks that are equal and blocks that differ.
constexpr auto scatter_sums_directly = [](P p, A a) {
  reduce_scatter_direct(p, a.team, a.inputs(), a.out());
};
constexpr auto scatter_sums_by_ring = [](P p, A a) {
  reduce_scatter_ring(p, a.team, a.inputs(), a.out());
};
constexpr auto scatter_sums_by_halving = [](P p, A a) {
  reduce_scatter_halving(p, a.team, a.inputs(), a.out(), a.radix);
};
constexpr auto keep_share_of_sum = [](P p, A a) {
  reduce_scatter_recursive(p, a.team, a.inputs(), a.out(), a.radix);
};
constexpr auto gather_directly = [](P p, A a) {
  gather_direct(p, a.team, a.in(), a.outputs(), a.root);
};
constexpr auto scatter_directly = [](P p, A a) {
  scatter_direct(p, a.team, a.inputs(), a.out(), a.root);
};
constexpr auto allgather_by_ring = [](P p, A a) { allgather_ring(p, a.team, a.in(), a.outputs()); };
constexpr auto allgather_directly = [](P p, A a) {
  allgather_direct(p, a.team, a.in(), a.outputs());
};
constexpr auto swap_in_turn = [](P p, A a) {
  alltoall_pairwise(p, a.team, a.inputs(), a.outputs(), 1);
};
constexpr auto swap_some = [](P p, A a) {
  alltoall_pairwise(p, a.team, a.inputs(), a.outputs(), a.radix);
};
constexpr auto swap_all = [](P p, A a) {
  if (!a.in_place) return alltoall_direct(p, a.team, a.inputs(), a.outputs());
  alltoall_pairwise(p, a.team, a.inputs(), a.outputs(), a.team.size());
};
constexpr auto tell_neighbors = [](P p, A a) {
  neighbor_allgather_direct(p, a.team_info, a.in(), a.outputs());
};
constexpr auto swap_with_neighbors = [](P p, A a) {
  neighbor_alltoall_direct(p, a.team_info, a.inputs(), a.outputs());
};

constexpr auto entries = std::to_array<Algorithm>({
    {barrier, "fanin_fanout", two_radices,
     [](P p, A a) { barrier_fanin_fanout(p, a.team, a.radix, a.second_radix); }},
    {barrier, "recursive_doubling", plain, [](P p, A a) { barrier_recursive(p, a.team, 2); }},
    {barrier, "recursive_king", radix, [](P p, A a) { barrier_recursive(p, a.team, a.radix); }},
    {barrier, "dissemination", radix, [](P p, A a) { barrier_dissemination(p, a.team, a.radix); }},
    {barrier, "bank_flat", bank_flat, [](P p, A a) { barrier_bank_flat(p, a.team); }},
    {barrier, "bank_tree", bank_tree, [](P p, A a) { barrier_bank_tree(p, a.team, a.radix); }},

    {fanin, "knomial", radix, [](P p, A a) { fanin_knomial(p, a.team, a.root, a.radix); }},
    {fanin, "bank_tree", bank_tree, [](P p, A a) { fanin_bank_tree(p, a.team, a.root, a.radix); }},
    {fanout, "knomial", radix, [](P p, A a) { fanout_knomial(p, a.team, a.root, a.radix); }},
    {fanout,
     "bank_flat",
     {.slot_use = one_block},
     [](P p, A a) { fanout_bank_flat(p, a.team, a.root); }},

    {bcast, "knomial", radix, [](P p, A a) { bcast_knomial(p, a.team, a.out(), a.root, a.radix); }},
    {bcast,
     "nary",
     {.radices = 1, .is_pipelined = true},
     [](P p, A a) { bcast_nary(p, a.team, a.out(), a.root, a.radix); }},
    {bcast, "scatter_allgather", two_radices,
     [](P p, A a) {
       bcast_scatter_allgather(p, a.team, a.out(), a.root, a.radix, a.second_radix);
     }},
    {bcast, "nary_scatter_allgather", two_radices,
     [](P p, A a) {
       bcast_nary_scatter_allgather(p, a.team, a.out(), a.root, a.radix, a.second_radix);
     }},
    {bcast,
     "scatter_ring",
     {.radices = 1, .is_linear = true, .most_ranks = most_on_ring},
     [](P p, A a) { bcast_scatter_ring(p, a.team, a.out(), a.root, a.radix); }},
    {bcast, "chain", chain, [](P p, A a) { bcast_chain(p, a.team, a.out(), a.root); }},
    {bcast,
     "bank_flat",
     {.slot_use = one_block},
     [](P p, A a) { bcast_bank_flat(p, a.team, a.out(), a.root); }},

    {reduce, "fanin", radix,
     [](P p, A a) { reduce_knomial(p, a.team, a.in(), a.out(), a.root, a.radix); }},
    {reduce, "reduce_scatter_gather", two_radices,
     [](P p, A a) { reduce_halving(p, a.team, a.in(), a.out(), a.root, a.radix, a.second_radix); }},
    {reduce, "bank_tree", bank_tree,
     [](P p, A a) { reduce_bank_tree(p, a.team, a.in(), a.out(), a.root, a.radix); }},
    {reduce, "bank_shares", bank_flat,
     [](P p, A a) { reduce_bank_shares(p, a.team, a.in(), a.out(), a.root); }},

    {allreduce, "fanin_fanout", two_radices,
     [](P p, A a) { allreduce_fanin_fanout(p, a.team, a.in(), a.out(), a.radix, a.second_radix); }},
    {allreduce, "recursive_king", radix,
     [](P p, A a) { allreduce_recursive(p, a.team, a.in(), a.out(), a.radix); }},
    {allreduce, "reduce_scatter_allgather", two_radices,
     [](P p, A a) { allreduce_halving(p, a.team, a.in(), a.out(), a.radix, a.second_radix); }},
    {allreduce, "ring", reducing_ring,
     [](P p, A a) { allreduce_ring(p, a.team, a.in(), a.out()); }},
    {allreduce,
     "double_binary_tree",
     {.is_pipelined = true},
     [](P p, A a) { allreduce_double_tree(p, a.team, a.in(), a.out()); }},
    {allreduce, "bank_flat", bank_flat,
     [](P p, A a) { allreduce_bank_flat(p, a.team, a.in(), a.out()); }},
    {allreduce, "bank_tree", bank_tree,
     [](P p, A a) { allreduce_bank_tree(p, a.team, a.in(), a.out(), a.radix); }},
    {allreduce, "bank_shares", bank_flat,
     [](P p, A a) { allreduce_bank_shares(p, a.team, a.in(), a.out()); }},

    {scan, "recursive_doubling", plain,
     [](P p, A a) { scan_doubling(p, a.team, a.in(), a.out()); }},
    {scan, "chain", chain, [](P p, A a) { scan_chain(p, a.team, a.in(), a.out()); }},
    {exscan, "recursive_doubling", plain,
     [](P p, A a) { exscan_doubling(p, a.team, a.in(), a.out()); }},
    {exscan, "chain", chain, [](P p, A a) { exscan_chain(p, a.team, a.in(), a.out()); }},

    {reduce_scatter_block, "recursive_halving", whole, scatter_sums_by_halving},
    {reduce_scatter_block, "recursive_king", whole, keep_share_of_sum},
    {reduce_scatter_block, "ring", reducing_ring, scatter_sums_by_ring},
    {reduce_scatter_block, "direct", linear, scatter_sums_directly},
    {reduce_scatter, "recursive_halving", whole, scatter_sums_by_halving},
    {reduce_scatter, "recursive_king", whole, keep_share_of_sum},
    {reduce_scatter, "ring", reducing_ring, scatter_sums_by_ring},
    {reduce_scatter, "direct", linear, scatter_sums_directly},

    {gather, "knomial", whole,
     [](P p, A a) { gather_knomial(p, a.team, a.in(), a.outputs(), a.root, a.radix); }},
    {gather, "direct", linear, gather_directly},
    {gatherv, "direct", linear, gather_directly},
    {scatter, "knomial", whole,
     [](P p, A a) { scatter_knomial(p, a.team, a.inputs(), a.out(), a.root, a.radix); }},
    {scatter, "direct", linear, scatter_directly},
    {scatterv, "direct", linear, scatter_directly},

    {allgather, "recursive_king", whole,
     [](P p, A a) { allgather_recursive(p, a.team, a.in(), a.outputs(), a.radix); }},
    {allgather, "bruck", whole,
     [](P p, A a) { allgather_bruck(p, a.team, a.in(), a.outputs(), a.radix); }},
    {allgather, "ring", ring, allgather_by_ring},
    {allgather, "direct", linear, allgather_directly},
    {allgather, "bank_flat", bank_flat,
     [](P p, A a) { allgather_bank_flat(p, a.team, a.in(), a.outputs()); }},
    {allgather,
     "bank_tree",
     {.radices = 1, .usual_radix = 4, .is_whole = true, .slot_use = block_per_rank},
     [](P p, A a) { allgather_bank_tree(p, a.team, a.in(), a.outputs(), a.radix); }},
    {allgatherv, "ring", ring, allgather_by_ring},
    {allgatherv, "direct", linear, allgather_directly},

    {alltoall,
     "bruck",
     {.radices = 1, .is_linear = true},
     [](P p, A a) { alltoall_bruck(p, a.team, a.inputs(), a.outputs(), a.radix); }},
    {alltoall,
     "bruck_remote",
     {.radices = 1, .is_linear = true, .is_one_sided = true},
     [](P p, A a) { alltoall_bruck_remote(p, a.team, a.inputs(), a.outputs(), a.radix); }},
    {alltoall,
     "onesided",
     {.is_linear = true, .is_one_sided = true},
     [](P p, A a) { alltoall_onesided(p, a.team, a.inputs(), a.outputs()); }},
    {alltoall, "pairwise", linear, swap_in_turn},
    {alltoall, "throttled", throttled, swap_some},
    {alltoall, "direct", linear, swap_all},
    {alltoall,
     "bank_flat",
     {.is_linear = true, .slot_use = block_per_peer},
     [](P p, A a) { alltoall_bank_flat(p, a.team, a.inputs(), a.outputs()); }},
    {alltoallv, "pairwise", linear, swap_in_turn},
    {alltoallv, "throttled", throttled, swap_some},
    {alltoallv, "direct", linear, swap_all},

    {neighbor_allgather, "direct", plain, tell_neighbors},
    {neighbor_allgatherv, "direct", plain, tell_neighbors},
    {neighbor_alltoall, "direct", plain, swap_with_neighbors},
    {neighbor_alltoallv, "direct", plain, swap_with_neighbors},
});

}  // namespace listing

}  // namespace

std::size_t Traits::blocks_in_slot(int ranks) const {
  if (slot_use == SlotUse::block_per_rank) return ranks;
  return slot_use == SlotUse::block_per_peer ? std::max(ranks - 1, 1) : 1;
}

std::span<const Algorithm> all_algorithms() { return listing::entries; }

std::span<const Algorithm> algorithms_of(Collective kind) {
  const auto is_other = [&](const Algorithm& algorithm) { return algorithm.kind != kind; };
  const auto* const first = std::ranges::find_if_not(listing::entries, is_other);
  return {first, std::find_if(first, listing::entries.end(), is_other)};
}

std::string_view why_unsupported(const Algorithm& algorithm, const Requirements& needs) {
  const Traits& traits = algorithm.traits;
  if (!traits.keeps_order && !needs.commutative) return "needs a commutative operator";
  if (needs.ranks > traits.most_ranks) return "cannot serve so many ranks";
  if (!traits.needs_bank()) return {};
  if (needs.slot_size == 0 || needs.ranks < 2) return "needs ranks that share a bank";
  const std::size_t least = traits.is_whole ? needs.bytes : needs.element;
  if (least > needs.slot_size / traits.blocks_in_slot(needs.ranks)) {
    return "needs more room than a slot of the bank has";
  }
  return {};
}

}  // namespace weft::impl
