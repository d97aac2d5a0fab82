#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/knomial_tree.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// Where a member of a tree keeps its subtree's blocks: the root in the call's buffer, a leaf in its
// own block, and any other in scratch.
class Holding {
 public:
  Holding(PlanBuilder& plan, const KnomialTree& tree, const Blocks& at_root, Slice own)
      : first_{tree.subtree().first}, block_size_{own.size}, all_{own} {
    if (!tree.parent()) {
      at_root_ = &at_root;
    } else if (!tree.children().empty()) {
      all_ = plan.scratch(tree.subtree().count * block_size_);
    }
  }

  [[nodiscard]] Slice of(Members members) const {
    if (at_root_ != nullptr) return at_root_->run(members);
    return all_.part((members.first - first_) * block_size_, members.count * block_size_);
  }

 private:
  int first_;
  std::size_t block_size_;
  Slice all_;
  const Blocks* at_root_ = nullptr;
};

}  // namespace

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

}  // namespace weft::impl
