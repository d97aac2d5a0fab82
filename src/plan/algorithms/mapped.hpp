// The algorithms in which two ranks or more of one node work straight in each other's buffers. They
// need hardly any signals: no step runs before all have entered the call, and nobody leaves before
// all steps have run. Arguments are as in algorithms.hpp.
//
// Writing lines that another core holds can take four times as long as reading them, so a rank
// writes into a peer's buffer only where that spreads the work or saves a wait, and only by a
// copy, which may go past the caches.
#pragma once

#include "plan/ir/blocks.hpp"
#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

void bcast_mapped(PlanBuilder& plan, const Team& team, Slice data, int root);

// These bracket their operands as `WEFT_REPRODUCIBLE` asks.
void reduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root);
void allreduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out);
/// For equal blocks, and for shares of one vector. All members are in place, or none.
void reduce_scatter_block_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);
void reduce_scatter_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out);

void gather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root);
void scatter_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root);
void allgather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out);

/// All members are in place, or none.
void alltoall_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);

}  // namespace weft::impl
