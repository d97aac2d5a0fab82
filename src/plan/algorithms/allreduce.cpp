#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/folding.hpp"
#include "plan/patterns/in_order_tree.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"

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

}  // namespace

// The fewest messages, 2(n - 1), at twice the hops of an exchange.
void allreduce_fanin_fanout(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                            int second_radix) {
  reduce_knomial(plan, team, in, out, 0, radix);
  bcast_knomial(plan, team, out, 0, second_radix);
}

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

}  // namespace weft::impl
