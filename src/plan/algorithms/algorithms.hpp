// The algorithms over messages. Each writes this member's steps, for any team and root.
//
// `in` is what this member contributes and `out` where its result goes; in place they are the same.
// Only a root names the buffer that only a root has. Reductions keep the order of the members.
// Algorithms marked "whole" join blocks into one slice, so their calls cannot be fragmented.
#pragma once

#include <optional>

#include "plan/blocks.hpp"
#include "plan/builder.hpp"
#include "plan/call.hpp"
#include "plan/team.hpp"

namespace weft::impl {

void barrier_dissemination(PlanBuilder& plan, const Team& team);

void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);
void bcast_scatter_ring(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);

void reduce_knomial(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix);
void reduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix);

void allreduce_recursive(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix);
void allreduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix);

void scan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void scan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void exscan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void exscan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out);

/// In place, `out` may overlap any of `in`.
void reduce_scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);
/// Whole.
void reduce_scatter_recursive(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                              int radix);

void gather_direct(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root);
void scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root);
/// Whole.
void gather_knomial(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root,
                    int radix);
/// Whole.
void scatter_knomial(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root,
                     int radix);

void allgather_direct(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out);
/// The member `complete`, if any, has every block already and receives nothing.
void allgather_ring(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                    std::optional<int> complete = {});
/// Whole.
void allgather_bruck(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out);

/// Not in place.
void alltoall_direct(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);
/// In place. Its messages are those of `alltoall_direct`, so the two can serve the same call.
void alltoall_swap(PlanBuilder& plan, const Team& team, const Blocks& data);
/// For equal blocks.
void alltoall_bruck(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);

void neighbor_allgather_direct(PlanBuilder& plan, const Party& party, Slice in, const Blocks& out);
void neighbor_alltoall_direct(PlanBuilder& plan, const Party& party, const Blocks& in,
                              const Blocks& out);

}  // namespace weft::impl
