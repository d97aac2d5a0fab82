#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/folding.hpp"
#include "plan/patterns/knomial_tree.hpp"
#include "plan/patterns/recursive_exchange.hpp"

namespace weft::impl {
namespace {

// Every member needs `work`, which ends as the result at the root.
void halve_and_gather(PlanBuilder& plan, const Team& team, Slice in, Slice work, int root,
                      int radix) {
  if (team.size() == 1) {
    plan.copy(work, in);
    return;
  }
  const auto [row, column] = RecursiveExchange{team, radix};
  const Blocks pieces = Blocks::split(work, radix, plan.element_size());
  const Slice own = pieces[row.self()];
  reduce_scatter_direct(plan, row, Blocks::split(in, radix, plan.element_size()), own);
  halve_and_gather(plan, column, own, own, root / radix, radix);
  if (column.self() == root / radix) gather_direct(plan, row, own, pieces, root % radix);
}

}  // namespace

void reduce_knomial(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix) {
  const KnomialTree tree{team, root, radix};
  const auto parent = tree.parent();
  if (parent) out = tree.children().empty() ? in : plan.scratch(in.size);
  Accumulator sum{plan, team, in, out};
  for (const Members child : tree.children()) sum.receive(child.first);
  sum.finish();
  if (parent) plan.send(out, team[*parent]);
}

// Rabenseifner's: a reduce-scatter by recursive halving, then a gather that retraces it.
void reduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix) {
  const Folding folding{team, radix};
  const bool is_root = team.self() == root;
  const Slice work = folding.is_proxy() && !is_root ? plan.scratch(in.size) : out;
  const Slice folded = folding.reduce_onto_proxy(plan, in, work);
  if (folding.is_proxy()) {
    halve_and_gather(plan, folding.proxies(), folded, work, folding.proxy_number(root), radix);
  }
  const int collector = folding.proxy_of(root);
  if (collector == root) return;
  if (team.self() == collector) plan.send(work, team[root]);
  if (is_root) plan.recv(out, team[collector]);
}

}  // namespace weft::impl
