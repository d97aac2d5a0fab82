// What the files of algorithms share. An algorithm writes this member's steps, for any team and
// root, and its record at the end of its file tells selection all else.
//
// `in` is what this member contributes and `out` where its result goes; in place they are the same.
// Only a root names the buffer that only a root has.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "plan/ir/arguments.hpp"
#include "plan/ir/builder.hpp"
#include "plan/select/cost_model.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {

/// The records of each file. Of equally quick algorithms the later one is chosen, so the plainer
/// ones come last.
extern const std::span<const Algorithm> barrier_algorithms, bcast_algorithms, reduce_algorithms,
    allreduce_algorithms, scan_algorithms, reduce_scatter_algorithms, gather_scatter_algorithms,
    allgather_algorithms, alltoall_algorithms, neighbor_algorithms, bank_algorithms,
    bank_reduction_algorithms, hierarchy_algorithms, mapped_algorithms,
    intercommunicator_algorithms;

using Use = CostSum::Use;
using Trend = CostSum::Trend;

/// A ring sends its neighbour up to two messages for each rank, and their ordinals have 16 bits.
inline constexpr int most_on_ring = 1 << 15;

// The algorithms that others run as their phases.

void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix);
void reduce_knomial(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix);
void allreduce_recursive(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix);
void reduce_scatter_ring(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);
/// Recursive halving, on a team whose size is a power of the radix. `in` is cut into a piece for
/// each member, and `start_of` gives where each starts and the last ends. Returns the reduction of
/// piece `team.mirrored(radix).self()`, which is in its place in `work`, or in `in` on a team of
/// one.
Slice reduce_by_halving(PlanBuilder& plan, const Team& team, Slice in, Slice work, int radix,
                        const std::function<std::size_t(int)>& start_of);
void scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root);
/// The member `complete`, if any, has every block already and receives nothing.
void allgather_ring(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                    std::optional<int> complete = {});
/// It joins blocks into one slice, so its call cannot be cut into fragments.
void allgather_recursive(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                         int radix, std::optional<int> complete = {});

}  // namespace weft::impl
