#include <algorithm>
#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

// Every member reduces all operands from left to right, and so gets the same bits.
void exchange_and_reduce(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const Ring ring{team};
  std::vector<Slice> operands(team.size(), in);
  for (int turn = 1; turn < team.size(); ++turn) plan.send(in, team[ring.ahead(turn)]);
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.behind(turn);
    operands[member] = plan.scratch(in.size);
    plan.recv(operands[member], team[member]);
  }
  // `out` may hold this member's operand until the end, so partial results replace a received one.
  const Slice partial = operands[team.self() == 0 ? 1 : 0];
  for (int member = 1; member < team.size(); ++member) {
    plan.reduce(member + 1 == team.size() ? out : partial, member == 1 ? operands[0] : partial,
                operands[member]);
  }
}

// Up the tree and down again. A member's operand goes between those of its two subtrees.
void allreduce_in_order(PlanBuilder& plan, const Team& team, const InOrderTree& tree, Slice in,
                        Slice out) {
  Accumulator sum{plan, team, in, out};
  for (const int child : tree.children) sum.receive(child);
  if (tree.parent) {
    plan.send(sum.value(), team[*tree.parent]);
    plan.recv(out, team[*tree.parent]);
  } else {
    sum.finish();
  }
  for (const int child : tree.children) plan.send(out, team[child]);
}

// The fewest messages, 2(n - 1), at twice the hops of an exchange.
void allreduce_fanin_fanout(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                            int second_radix) {
  reduce_knomial(plan, team, in, out, 0, radix);
  bcast_knomial(plan, team, out, 0, second_radix);
}

// Rabenseifner's: a reduce-scatter by recursive halving, then an allgather. At equal radices the
// second retraces the first.
void allreduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                       int second_radix) {
  const Folding folding{team, radix};
  const Slice folded = folding.reduce_onto_proxy(plan, in, out);
  if (folding.is_proxy()) {
    const Team proxies = folding.proxies();
    const Blocks pieces = Blocks::split(out, proxies.size(), plan.element_size());
    const Slice own = reduce_by_halving(plan, proxies, folded, out, radix,
                                        [&](int piece) { return pieces.run({0, piece}).size; });
    allgather_recursive(plan, proxies.mirrored(radix), own, pieces, second_radix);
  }
  folding.bcast_from_proxy(plan, out);
}

// Each link carries the vector just under twice, whatever the number of members.
void allreduce_ring(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const Blocks pieces = Blocks::split(out, team.size(), plan.element_size());
  const Slice own = pieces[team.self()];
  reduce_scatter_ring(plan, team, Blocks::split(in, team.size(), plan.element_size()), own);
  allgather_ring(plan, team, own, pieces);
}

// Each half of the vector takes its own tree, and every member is a leaf in one of them. So it
// sends as little as in a ring, in logarithmically many hops.
void allreduce_double_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const Blocks given = Blocks::split(in, 2, plan.element_size());
  const Blocks halves = Blocks::split(out, 2, plan.element_size());
  for (const int half : {0, 1}) {
    allreduce_in_order(plan, team, InOrderTree{team, half}, given[half], halves[half]);
  }
}

void add_double_tree_cost(CostSum& cost, const CostTerms& call) {
  cost.nary_tree(2, call.bytes / 2, Use::reduce);
  cost.nary_tree(2, call.bytes / 2, Use::keep);
  // A rank is also a leaf of the other tree, and the halves share the links.
  Cost& total = cost.total;
  total.processor *= call.ranks <= 3 ? 2 : 4.0 / 3;
  total.link *= 2;
  total.span = std::max({total.span, total.processor, total.link});
}

// A ring's hops carry one piece of a fragment each, and it needs scratch for only two.
Cut cut_for_ring(const Traits&, const SelectionKey& key) {
  return in_fragments(
      key, std::max(threshold::reduction_fragment, key.ranks * threshold::pipeline_fragment));
}

constexpr auto allreduce_records = std::to_array<Algorithm>({
    {Collective::allreduce,
     "fanin_fanout",
     {.radices = 2, .brackets = Brackets::binomial, .is_pipelined = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       allreduce_fanin_fanout(plan, call.team, call.in(), call.out(), call.radix,
                              call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.knomial_tree(call.radix, call.bytes, Use::reduce);
       cost.knomial_tree(call.second_radix, call.bytes, Use::keep);
     }},
    {Collective::allreduce,
     "recursive_king",
     {.radices = 1, .brackets = Brackets::recursive_doubling, .is_elastic = true},
     [](auto& plan, auto& call) {
       allreduce_recursive(plan, call.team, call.in(), call.out(), call.radix);
     },
     [](auto& cost, auto& call) { cost.recursive_reduction(call.radix, call.bytes); }},
    {Collective::allreduce,
     "reduce_scatter_allgather",
     {.radices = 2, .brackets = Brackets::recursive_doubling},
     [](auto& plan, auto& call) {
       allreduce_halving(plan, call.team, call.in(), call.out(), call.radix, call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.halving(call.radix, call.bytes);
       cost.exchange(call.second_radix, call.bytes, Use::keep, Trend::shrinking);
       cost.fold(call.radix, call.bytes, Use::keep);
     }},
    {Collective::allreduce,
     "ring",
     {.keeps_order = false, .is_linear = true, .most_ranks = most_on_ring},
     [](auto& plan, auto& call) { allreduce_ring(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) {
       cost.ring_of_pieces(call.bytes, Use::reduce);
       cost.ring_of_pieces(call.bytes, Use::keep);
     },
     cut_for_ring},
    {Collective::allreduce,
     "double_binary_tree",
     {.is_pipelined = true},
     [](auto& plan, auto& call) { allreduce_double_tree(plan, call.team, call.in(), call.out()); },
     add_double_tree_cost},
});

}  // namespace

// Recursive doubling, at radix 2: the fewest hops, each with the whole vector.
void allreduce_recursive(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  const Folding folding{team, radix};
  Slice sum = folding.reduce_onto_proxy(plan, in, out);
  if (folding.is_proxy()) {
    for_each_round(folding.proxies(), radix, [&](const Round& round) {
      exchange_and_reduce(plan, round.row, sum, out);
      sum = out;
    });
    plan.copy(out, sum);
  }
  folding.bcast_from_proxy(plan, out);
}

constinit const std::span<const Algorithm> allreduce_algorithms = allreduce_records;

}  // namespace weft::impl
