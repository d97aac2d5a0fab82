// The algorithms on a node's shared bank, for two members or more. They run in the order written,
// so each publishes before it waits. Arguments are as in algorithms.hpp.
#pragma once

#include "plan/ir/blocks.hpp"
#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

void barrier_bank_flat(PlanBuilder& plan, const Team& team);
void barrier_bank_tree(PlanBuilder& plan, const Team& team, int radix);
void fanin_bank_tree(PlanBuilder& plan, const Team& team, int root, int radix);
void fanout_bank_flat(PlanBuilder& plan, const Team& team, int root);

void bcast_bank_flat(PlanBuilder& plan, const Team& team, Slice data, int root);

void reduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root,
                      int radix);
void reduce_bank_shares(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root);

void allreduce_bank_flat(PlanBuilder& plan, const Team& team, Slice in, Slice out);
void allreduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix);
void allreduce_bank_shares(PlanBuilder& plan, const Team& team, Slice in, Slice out);

void allgather_bank_flat(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out);
/// Whole. A slot must hold every member's block.
void allgather_bank_tree(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                         int radix);

/// A slot must hold a block for every other member.
void alltoall_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out);

}  // namespace weft::impl
