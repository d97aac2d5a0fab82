#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/folding.hpp"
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

void recursive_exchange(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  if (team.size() == 1) {
    plan.copy(out, in);
    return;
  }
  const auto [row, column] = RecursiveExchange{team, radix};
  exchange_and_reduce(plan, row, in, out);
  recursive_exchange(plan, column, out, out, radix);
}

void halve_and_double(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  if (team.size() == 1) {
    plan.copy(out, in);
    return;
  }
  const auto [row, column] = RecursiveExchange{team, radix};
  const Blocks pieces = Blocks::split(out, radix, plan.element_size());
  const Slice own = pieces[row.self()];
  reduce_scatter_direct(plan, row, Blocks::split(in, radix, plan.element_size()), own);
  halve_and_double(plan, column, own, own, radix);
  allgather_direct(plan, row, own, pieces);
}

void on_proxies(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix,
                decltype(recursive_exchange) allreduce) {
  const Folding folding{team, radix};
  const Slice folded = folding.reduce_onto_proxy(plan, in, out);
  if (folding.is_proxy()) allreduce(plan, folding.proxies(), folded, out, radix);
  folding.bcast_from_proxy(plan, out);
}

}  // namespace

// Recursive doubling, at radix 2: the fewest hops, each with the whole vector.
void allreduce_recursive(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  on_proxies(plan, team, in, out, radix, recursive_exchange);
}

// Rabenseifner's: a reduce-scatter by recursive halving, then an allgather that retraces it.
void allreduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  on_proxies(plan, team, in, out, radix, halve_and_double);
}

}  // namespace weft::impl
