#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/knomial_tree.hpp"

namespace weft::impl {

// Latency-optimal for short messages: ceil(log_radix(n)) hops.
void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  const KnomialTree tree{team, root, radix};
  if (const auto parent = tree.parent()) plan.recv(data, team[*parent]);
  for (const Members child : tree.deepest_first()) plan.send(data, team[child.first]);
}

// No member sends more than twice the data, however many there are.
void bcast_scatter_ring(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  const Blocks pieces = Blocks::split(data, team.size(), 1);
  const KnomialTree tree{team, root, radix};
  if (const auto parent = tree.parent()) plan.recv(pieces.run(tree.subtree()), team[*parent]);
  for (const Members child : tree.deepest_first()) plan.send(pieces.run(child), team[child.first]);
  allgather_ring(plan, team, pieces[team.self()], pieces, root);
}

}  // namespace weft::impl
