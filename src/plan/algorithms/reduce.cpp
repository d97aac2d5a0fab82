#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

// Rabenseifner's: a reduce-scatter by recursive halving, then a gather up a tree.
void reduce_halving(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root, int radix,
                    int second_radix) {
  const Folding folding{team, radix};
  const bool is_root = team.self() == root;
  const Slice work = folding.is_proxy() && !is_root ? plan.scratch(in.size) : out;
  const Slice folded = folding.reduce_onto_proxy(plan, in, work);
  if (folding.is_proxy()) {
    const Team proxies = folding.proxies();
    const Blocks pieces = Blocks::split(work, proxies.size(), plan.element_size());
    const Slice own = reduce_by_halving(plan, proxies, folded, work, radix,
                                        [&](int piece) { return pieces.run({0, piece}).size; });
    const Team owners = proxies.mirrored(radix);
    const int top = mirror_digits(folding.proxy_number(root), owners.size(), radix);
    const KnomialTree tree{owners, top, second_radix};
    plan.copy(pieces[owners.self()], own);
    for (const Members child : tree.children()) plan.recv(pieces.run(child), owners[child.first]);
    if (const auto parent = tree.parent()) plan.send(pieces.run(tree.subtree()), owners[*parent]);
  }
  const int collector = folding.proxy_of(root);
  if (collector == root) return;
  if (team.self() == collector) plan.send(work, team[root]);
  if (is_root) plan.recv(out, team[collector]);
}

constexpr auto reduce_records = std::to_array<Algorithm>({
    {Collective::reduce,
     "fanin",
     {.radices = 1, .brackets = Brackets::binomial, .is_pipelined = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       reduce_knomial(plan, call.team, call.in(), call.out(), call.root, call.radix);
     },
     [](auto& cost, auto& call) { cost.knomial_tree(call.radix, call.bytes, Use::reduce); }},
    {Collective::reduce,
     "reduce_scatter_gather",
     {.radices = 2, .brackets = Brackets::recursive_doubling},
     [](auto& plan, auto& call) {
       reduce_halving(plan, call.team, call.in(), call.out(), call.root, call.radix,
                      call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.halving(call.radix, call.bytes);
       cost.knomial_tree(call.second_radix, call.piece(), Use::keep, Trend::growing);
     }},
});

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

constinit const std::span<const Algorithm> reduce_algorithms = reduce_records;

}  // namespace weft::impl
