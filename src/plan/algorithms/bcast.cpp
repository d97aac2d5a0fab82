#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/trees.hpp"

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

std::string_view unless_others_share(const SelectionKey& key) {
  return key.ranks == 2 ? "has no rank to share the root's sending" : "";
}

constexpr auto bcast_records = std::to_array<Algorithm>({
    {Collective::bcast,
     "knomial",
     {.radices = 1, .is_elastic = true},
     [](auto& plan, auto& call) {
       bcast_knomial(plan, call.team, call.out(), call.root, call.radix);
     },
     [](auto& cost, auto& call) { cost.knomial_tree(call.radix, call.bytes, Use::keep); }},
    {Collective::bcast,
     "nary",
     {.radices = 1, .is_pipelined = true, .is_elastic = true},
     [](auto& plan, auto& call) { bcast_nary(plan, call.team, call.out(), call.root, call.radix); },
     [](auto& cost, auto& call) { cost.nary_tree(call.radix, call.bytes, Use::keep); }},
    {Collective::bcast,
     "scatter_allgather",
     {.radices = 2, .penalty = unless_others_share},
     [](auto& plan, auto& call) {
       bcast_scatter_allgather(plan, call.team, call.out(), call.root, call.radix,
                               call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.knomial_tree(call.radix, call.piece(), Use::keep, Trend::growing);
       cost.recursive_gather(call.second_radix, call.piece());
     }},
    {Collective::bcast,
     "nary_scatter_allgather",
     {.radices = 2, .penalty = unless_others_share},
     [](auto& plan, auto& call) {
       bcast_nary_scatter_allgather(plan, call.team, call.out(), call.root, call.radix,
                                    call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.nary_tree(call.radix, call.piece(), Use::keep, Trend::growing);
       cost.recursive_gather(call.second_radix, call.piece());
     }},
    {Collective::bcast,
     "scatter_ring",
     {.radices = 1, .is_linear = true, .most_ranks = most_on_ring, .penalty = unless_others_share},
     [](auto& plan, auto& call) {
       bcast_scatter_ring(plan, call.team, call.out(), call.root, call.radix);
     },
     [](auto& cost, auto& call) {
       cost.knomial_tree(call.radix, call.piece(), Use::keep, Trend::growing);
       cost.ring_of_pieces(call.bytes, Use::keep);
     }},
    {Collective::bcast,
     "chain",
     {.is_pipelined = true, .is_linear = true, .is_elastic = true},
     [](auto& plan, auto& call) { bcast_chain(plan, call.team, call.out(), call.root); },
     [](auto& cost, auto& call) { cost.chain(call.bytes, Use::keep); }},
});

}  // namespace

// Latency-optimal for short messages: ceil(log_radix(n)) hops.
void bcast_knomial(PlanBuilder& plan, const Team& team, Slice data, int root, int radix) {
  hand_down(plan, team, KnomialTree{team, root, radix}, data);
}

constinit const std::span<const Algorithm> bcast_algorithms = bcast_records;

}  // namespace weft::impl
