// The records of the hierarchical algorithms: which calls each can serve, its cost and its cut.
#include <algorithm>
#include <array>
#include <vector>

#include "plan/algorithms/composer.hpp"

namespace weft::impl {
namespace hierarchy {
namespace {

bool has_block_for_each_rank(Collective kind) {
  return record_of(kind).input == BlockCount::per_rank ||
         record_of(kind).output == BlockCount::per_rank;
}

/// Whether blocks go between scratch and the call's buffer one by one.
bool copies_each_block(const SelectionKey& key, const Selection& selection) {
  return has_block_for_each_rank(key.kind) &&
         (selection.cut.length(key.bytes) < key.bytes || !key.layout.is_consecutive);
}

/// The stages on the widest node, as if it had one socket.
using Outline = std::vector<Stage> (*)(const SelectionKey& key, std::size_t length);

std::vector<Stage> by_leaders(const SelectionKey& key, std::size_t length) {
  using enum Collective;
  const int width = key.layout.widest;
  const Stage across{key.kind, Level::leaders, key.layout.nodes, length};
  const Stage up{key.kind == barrier ? fanin : reduce, Level::node, width, length};
  const Stage down{key.kind == barrier ? fanout : bcast, Level::node, width, length};
  if (key.kind == bcast) return {across, down};
  if (key.kind == reduce) return {up, across};
  if (!has_block_for_each_rank(key.kind)) return {up, across, down};
  const Stage collect{gather, Level::node, width, length};
  const Stage deal{scatter, Level::node, width, length};
  const Stage by_node{key.kind, Level::leaders, key.layout.nodes, width * length};
  const std::size_t all = key.ranks * length;
  if (key.kind == gather) return {collect, by_node};
  if (key.kind == scatter) return {by_node, deal};
  if (key.kind == allgather) return {collect, by_node, {bcast, Level::node, width, all}};
  return {{reduce, Level::node, width, all},
          {reduce_scatter, Level::leaders, key.layout.nodes, all},
          deal};
}

std::vector<Stage> by_shares(const SelectionKey& key, std::size_t length) {
  const int shares = key.layout.narrowest;
  return {{Collective::reduce_scatter, Level::node, key.layout.widest, length, shares},
          {Collective::allreduce, Level::leaders, key.layout.nodes, length / shares, shares},
          {Collective::allgatherv, Level::node, key.layout.widest, length / shares, shares}};
}

void for_each_stage(Outline outline, const SelectionKey& key, const Selection& selection,
                    auto visit) {
  for (const Stage& stage : outline(key, selection.cut.length(key.bytes))) {
    if (stage.ranks == 1) continue;
    const SelectionKey part = selection_key_of(stage, key, selection);
    visit(part, select(part));
  }
}

template <Outline outline>
int widest_linear_stage(const SelectionKey& key, const Selection& selection) {
  int extent = copies_each_block(key, selection) ? key.ranks : 0;
  for_each_stage(outline, key, selection, [&](auto& part, const Selection& chosen) {
    extent = std::max(extent, linear_extent(part, chosen));
  });
  return extent;
}

template <Outline outline>
void add_stages_cost(CostSum& cost, const CostTerms& call) {
  for_each_stage(outline, call.key, call.selection, [&](auto& part, const Selection& chosen) {
    cost.total += cost_of(part, chosen).value_or(Cost{});
  });
  if (copies_each_block(call.key, call.selection)) {
    cost.touch(call.ranks * std::max<double>(call.bytes, cache_line_size));
  }
}

bool shares_nodes(const SelectionKey& key) {
  return key.layout.nodes > 1 && key.layout.nodes < key.ranks;
}

std::string_view why_not_by_leaders(const SelectionKey& key) {
  if (!shares_nodes(key) && !key.layout.spans_sockets)
    return "needs ranks in groups, by node or by socket";
  if (!key.commutative && !key.layout.is_consecutive) {
    return "needs a commutative operator, or each node's ranks in a row";
  }
  return {};
}

std::string_view why_not_by_nodes(const SelectionKey& key) {
  return shares_nodes(key) ? why_not_by_leaders(key)
                           : "needs several nodes, one with several ranks";
}

std::string_view why_not_by_shares(const SelectionKey& key) {
  if (shares_nodes(key) && key.is_triggered &&
      key.layout.widest > threshold::linear_chain_ranks_up_to) {
    return "has a plan too long for a card";
  }
  return why_not_by_nodes(key);
}

std::string_view penalty_in_one_node(const SelectionKey& key) {
  return key.layout.nodes == 1 ? "gains only between sockets, which the model does not tell apart"
                               : "";
}

Cut cut_by_leaders(const Traits&, const SelectionKey& key) {
  using namespace threshold;
  const bool has_blocks = has_block_for_each_rank(key.kind);
  const std::size_t room = key.may_use_bank ? key.policy->long_ring.slot_size : pipeline_fragment;
  const Cut cut =
      in_fragments(key, has_blocks ? std::max(reduction_fragment / key.ranks, kib) : room);
  if (!key.may_use_bank) return cut;
  // With a root, no slot holds more than its node's blocks.
  const std::size_t blocks = has_root(key.kind) ? key.layout.widest : key.ranks;
  return on_ring(key, cut.fragment_size, cut.length(key.bytes) * (has_blocks ? blocks : 1));
}

Cut cut_by_shares(const Traits&, const SelectionKey& key) {
  using namespace threshold;
  return in_fragments(key, std::min(key.layout.narrowest * share_fragment, longest_fragment));
}

/// Up to a leader on each node, across the leaders, and down again.
template <void (Composer::*write)() = &Composer::up_across_and_down>
constexpr Algorithm through_leaders(Collective kind,
                                    decltype(&why_not_by_leaders) why_not = why_not_by_leaders) {
  return {kind,
          "hierarchical",
          {.family = Family::hierarchical,
           .why_unsupported = why_not,
           .penalty = penalty_in_one_node,
           .widest_linear_stage = widest_linear_stage<by_leaders>},
          [](auto& plan, auto& call) { (Composer{plan, call}.*write)(); },
          add_stages_cost<by_leaders>,
          cut_by_leaders};
}

constexpr auto records = std::to_array<Algorithm>({
    through_leaders(Collective::barrier),
    through_leaders(Collective::bcast),
    through_leaders(Collective::reduce),
    through_leaders(Collective::allreduce),
    {Collective::allreduce,
     "hierarchical_shares",
     {.family = Family::hierarchical,
      .why_unsupported = why_not_by_shares,
      .widest_linear_stage = widest_linear_stage<by_shares>},
     [](auto& plan, auto& call) { Composer{plan, call}.allreduce_shares(); },
     add_stages_cost<by_shares>,
     cut_by_shares},
    through_leaders<&Composer::allgather>(Collective::allgather),
    through_leaders<&Composer::gather>(Collective::gather, why_not_by_nodes),
    through_leaders<&Composer::scatter>(Collective::scatter, why_not_by_nodes),
    through_leaders<&Composer::reduce_scatter>(Collective::reduce_scatter_block, why_not_by_nodes),
});

}  // namespace
}  // namespace hierarchy

constinit const std::span<const Algorithm> hierarchy_algorithms = hierarchy::records;

}  // namespace weft::impl
