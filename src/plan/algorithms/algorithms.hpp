// The algorithms over messages. Each writes this member's steps, for any team and root.
//
// `in` is what this member contributes and `out` where its result goes; in place they are the same.
// Only a root names the buffer that only a root has. Reductions keep the order of the members,
// except on a ring.
// Algorithms marked "whole" join blocks into one slice, so their calls cannot be fragmented.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/ir/blocks.hpp"
#include "plan/ir/builder.hpp"
#include "plan/ir/call.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

/// Returns the steps in which this member hears from its children.
std::vector<StepIndex> fanin_knomial(PlanBuilder& plan, const Team& team, int root, int radix);
/// The root lets the others go once the steps `heard` are done.
void fanout_knomial(PlanBuilder& plan, const Team& team, int root, int radix,
                    std::vector<StepIndex> heard = {});

void barrier_fanin_fanout(PlanBuilder& plan, const Team& team, int radix, int second_radix);
void barrier_recursive(PlanBuilder& plan, const Team& team, int radix);
void barrier_dissemination(PlanBuilder& plan, const Team& team, int radix = 2);

void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);
void bcast_nary(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);
void bcast_chain(PlanBuilder& plan, const Team& team, Slice data, int root);
void bcast_scatter_ring(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);
void bcast_scatter_allgather(PlanBuilder& plan, const Team& team, Slice data, int root, int radix,
                             int second_radix);
void bcast_nary_scatter_allgather(PlanBuilder& plan, const Team& team, Slice data, int root,
                                  int radix, int second_radix);

void reduce_knomial(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix);
void reduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix,
                    int second_radix);

void allreduce_fanin_fanout(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                            int second_radix);
void allreduce_recursive(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix);
void allreduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                       int second_radix);
void allreduce_ring(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void allreduce_double_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out);

void scan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void scan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void exscan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void exscan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out);

/// In place, `out` may overlap any of `in`.
void reduce_scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);
void reduce_scatter_ring(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);
/// Whole.
void reduce_scatter_halving(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                            int radix);
/// Recursive halving, on a team whose size is a power of the radix. `in` is cut into a piece for
/// each member, and `start_of` gives where each starts and the last ends. Returns the reduction of
/// piece `team.mirrored(radix).self()`, which is in its place in `work`, or in `in` on a team of
/// one.
Slice reduce_by_halving(PlanBuilder& plan, const Team& team, Slice in, Slice work, int radix,
                        const std::function<std::size_t(int)>& start_of);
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
void allgather_bruck(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                     int radix = 2);
/// Whole.
void allgather_recursive(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                         int radix, std::optional<int> complete = {});

/// Not in place.
void alltoall_direct(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);
/// With `window` partners at a time. Its messages are those of `alltoall_direct`, so the two can
/// serve the same call.
void alltoall_pairwise(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                       int window);
/// For equal blocks.
void alltoall_bruck(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                    int radix);
/// The same hops, as puts into exposed scratch. The team must be all ranks.
void alltoall_bruck_remote(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out,
                           int radix);
/// For equal blocks, and `out` in `output`. The team must be all ranks.
void alltoall_onesided(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);

void neighbor_allgather_direct(PlanBuilder& plan, const TeamInfo& team_info, Slice in,
                               const Blocks& out);
void neighbor_alltoall_direct(PlanBuilder& plan, const TeamInfo& team_info, const Blocks& in,
                              const Blocks& out);

}  // namespace weft::impl
