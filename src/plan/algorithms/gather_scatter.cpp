#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

// Where a member of a tree keeps its subtree's blocks: the root in the call's buffer, a leaf in its
// own block, and any other in scratch.
class Holding {
 public:
  /// Away from the root, `blocks` gives only sizes. In a stage of a hierarchy they may differ.
  Holding(PlanBuilder& plan, const KnomialTree& tree, const Blocks& blocks, Slice own)
      : blocks_{blocks}, is_root_{!tree.parent()}, first_{tree.subtree().first}, all_{own} {
    if (!is_root_ && !tree.children().empty()) all_ = plan.scratch(blocks.run(tree.subtree()).size);
  }

  [[nodiscard]] Slice of(Members members) const {
    const Slice run = blocks_.run(members);
    return is_root_ ? run : all_.part(blocks_.run({first_, members.first - first_}).size, run.size);
  }

 private:
  const Blocks& blocks_;
  bool is_root_;
  int first_;
  Slice all_;
};

void gather_direct(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root) {
  if (team.self() != root) {
    plan.send(in, team[root]);
    return;
  }
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.recv(out[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  plan.copy(out[root], in);
}

void gather_knomial(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root,
                    int radix) {
  const KnomialTree tree{team, root, radix};
  const Holding holding{plan, tree, out, in};
  for (const Members child : tree.children()) plan.recv(holding.of(child), team[child.first]);
  plan.copy(holding.of({team.self(), 1}), in);
  if (const auto parent = tree.parent()) plan.send(holding.of(tree.subtree()), team[*parent]);
}

void scatter_knomial(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root,
                     int radix) {
  const KnomialTree tree{team, root, radix};
  const Holding holding{plan, tree, in, out};
  if (const auto parent = tree.parent()) plan.recv(holding.of(tree.subtree()), team[*parent]);
  for (const Members child : tree.deepest_first()) plan.send(holding.of(child), team[child.first]);
  plan.copy(out, holding.of({team.self(), 1}));
}

void add_subtrees_cost(CostSum& cost, const CostTerms& call) {
  cost.knomial_tree(call.radix, call.bytes, Use::keep, Trend::growing);
  cost.touch(call.bytes);
}

void add_star_cost(CostSum& cost, const CostTerms& call) {
  cost.star(call.bytes);
  cost.touch(call.bytes);
}

constexpr Traits by_subtrees{.radices = 1, .is_whole = true, .stages_all_blocks = true};

constexpr auto gather_scatter_records = std::to_array<Algorithm>({
    {Collective::gather, "knomial", by_subtrees,
     [](auto& plan, auto& call) {
       gather_knomial(plan, call.team, call.in(), call.outputs(), call.root, call.radix);
     },
     add_subtrees_cost},
    {Collective::gather,
     "direct",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       gather_direct(plan, call.team, call.in(), call.outputs(), call.root);
     },
     add_star_cost},
    {Collective::scatter, "knomial", by_subtrees,
     [](auto& plan, auto& call) {
       scatter_knomial(plan, call.team, call.inputs(), call.out(), call.root, call.radix);
     },
     add_subtrees_cost},
    {Collective::scatter,
     "direct",
     {.is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       scatter_direct(plan, call.team, call.inputs(), call.out(), call.root);
     },
     add_star_cost},
});

}  // namespace

void scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root) {
  if (team.self() != root) {
    plan.recv(out, team[root]);
    return;
  }
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(in[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  plan.copy(out, in[root]);
}

constinit const std::span<const Algorithm> gather_scatter_algorithms = gather_scatter_records;

}  // namespace weft::impl
