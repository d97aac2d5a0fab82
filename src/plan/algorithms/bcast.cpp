#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/knomial_tree.hpp"
#include "plan/patterns/nary_tree.hpp"

namespace weft::impl {
namespace {

void hand_down(PlanBuilder& plan, const Team& team, const Tree& tree, Slice data) {
  if (const auto parent = tree.parent()) plan.recv(data, team[*parent]);
  for (const Members child : tree.deepest_first()) plan.send(data, team[child.first]);
}

// Returns the pieces of `data`, of which each member now has its own.
Blocks scatter_down(PlanBuilder& plan, const Team& team, const Tree& tree, Slice data) {
  const Blocks pieces = Blocks::split(data, team.size(), 1);
  if (const auto parent = tree.parent()) plan.recv(pieces.run(tree.subtree()), team[*parent]);
  for (const Members child : tree.deepest_first()) plan.send(pieces.run(child), team[child.first]);
  return pieces;
}

}  // namespace

// Latency-optimal for short messages: ceil(log_radix(n)) hops.
void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  hand_down(plan, team, KnomialTree{team, root, radix}, data);
}

// No member sends more than `radix` copies, so fragments flow through it at a steady rate.
void bcast_nary(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  const Team from_root = team.rotated(root);
  hand_down(plan, from_root, NaryTree{from_root, radix}, data);
}

// Each member sends the data once, and fragments follow one another down the chain.
void bcast_chain(PlanBuilder& plan, const Team& team, Slice data, int root) {
  const Team chain = team.rotated(root);
  if (chain.self() > 0) plan.recv(data, chain[chain.self() - 1]);
  if (chain.self() + 1 < chain.size()) plan.send(data, chain[chain.self() + 1]);
}

// No member sends more than twice the data, however many there are.
void bcast_scatter_ring(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  const Blocks pieces = scatter_down(plan, team, KnomialTree{team, root, radix}, data);
  allgather_ring(plan, team, pieces[team.self()], pieces, root);
}

// The same in logarithmically many hops. At radix 2 the scatter is binomial.
void bcast_scatter_allgather(PlanBuilder& plan, const Team& team, Slice data, int root, int radix,
                             int second_radix) {
  const Blocks pieces = scatter_down(plan, team, KnomialTree{team, root, radix}, data);
  allgather_recursive(plan, team, pieces[team.self()], pieces, second_radix, root);
}

void bcast_nary_scatter_allgather(PlanBuilder& plan, const Team& team, Slice data, int root,
                                  int radix, int second_radix) {
  const Team from_root = team.rotated(root);
  const Blocks pieces = scatter_down(plan, from_root, NaryTree{from_root, radix}, data);
  allgather_recursive(plan, from_root, pieces[from_root.self()], pieces, second_radix, 0);
}

}  // namespace weft::impl
