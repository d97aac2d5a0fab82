#include "plan/select/cost.hpp"

#include <algorithm>
#include <array>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

namespace formulas {

using enum Collective;
using enum CostSum::Trend;
constexpr CostSum::Use kept = CostSum::Use::keep;
constexpr CostSum::Use reduced = CostSum::Use::reduce;

/// n ranks, blocks of m bytes, and the radices of the first and the second phase.
struct Terms {
  int n;
  double m;
  int k;
  int k2;
};
using T = CostSum&;
using X = const Terms&;

void recursive(T t, int radix, double bytes) {
  t.fold(radix, bytes, reduced);
  t.exchange(radix, bytes, reduced);
  t.fold(radix, bytes, kept);
}

void halve(T t, int radix, double bytes) {
  t.fold(radix, bytes, reduced);
  t.exchange(radix, bytes, reduced, shrinking);
}

void gather_recursively(T t, X x, int radix, double block) {
  t.fold(radix, block, kept);
  t.exchange(radix, block, kept, growing);
  t.fold(radix, block * (x.n - 1), kept);
}

void up_and_down(T t, X x) {
  t.knomial_tree(x.k, x.m, reduced);
  t.knomial_tree(x.k2, x.m, kept);
}

void reduce_shares(T t, X x) {
  t.touch(x.m - x.m / x.n);
  t.await(x.n - 1);
  t.touch(x.m - x.m / x.n);
  t.await(x.n - 1);
}

void relay_blocks(T t, X x) { t.digit_shifts(x.k, x.m), t.touch(x.m * x.n); }

void read_slot(T t, double bytes) {
  t.touch(bytes);
  t.await(1);
  t.touch_elsewhere(bytes);
}

void tree(T t, X x) { t.knomial_tree(x.k, x.m, kept); }
void gather_by_tree(T t, X x) { t.knomial_tree(x.k, x.m, kept, growing), t.touch(x.m); }
void star(T t, X x) { t.star(x.m), t.touch(x.m); }
void pairs(T t, X x) { t.all_pairs(x.n, x.m, kept), t.touch(x.m); }
void circle(T t, X x) { t.ring(x.m, kept), t.touch(x.m); }
void climb(T t, X x) { t.bank_tree(x.k, x.m); }
void pass_on(T t, X x) { t.chain(x.m, reduced); }

struct Formula {
  Collective kind;
  std::string_view name;
  void (*add)(T, X);
};

constexpr auto table = std::to_array<Formula>({
    {barrier, "fanin_fanout", up_and_down},
    {barrier, "recursive_doubling", [](T t, X) { recursive(t, 2, 0); }},
    {barrier, "recursive_king", [](T t, X x) { recursive(t, x.k, 0); }},
    {barrier, "dissemination", [](T t, X x) { t.shifts(x.k, 0, kept); }},
    {barrier, "bank_flat", [](T t, X x) { t.await(x.n - 1); }},
    {barrier, "bank_tree", [](T t, X x) { climb(t, x), t.await(1); }},
    {fanin, "knomial", tree},
    {fanin, "bank_tree", climb},
    {fanout, "knomial", tree},
    {fanout, "bank_flat", [](T t, X) { t.await(1); }},

    {bcast, "knomial", tree},
    {bcast, "nary", [](T t, X x) { t.nary_tree(x.k, x.m, kept); }},
    {bcast, "scatter_allgather",
     [](T t, X x) {
       t.knomial_tree(x.k, x.m / x.n, kept, growing);
       gather_recursively(t, x, x.k2, x.m / x.n);
     }},
    {bcast, "nary_scatter_allgather",
     [](T t, X x) {
       t.nary_tree(x.k, x.m / x.n, kept, growing);
       gather_recursively(t, x, x.k2, x.m / x.n);
     }},
    {bcast, "scatter_ring",
     [](T t, X x) { t.knomial_tree(x.k, x.m / x.n, kept, growing), t.ring_of_pieces(x.m, kept); }},
    {bcast, "chain", [](T t, X x) { t.chain(x.m, kept); }},
    {bcast, "bank_flat", [](T t, X x) { read_slot(t, x.m); }},

    {reduce, "fanin", [](T t, X x) { t.knomial_tree(x.k, x.m, reduced); }},
    {reduce, "reduce_scatter_gather",
     [](T t, X x) { halve(t, x.k, x.m), t.knomial_tree(x.k2, x.m / x.n, kept, growing); }},
    {reduce, "bank_tree", climb},
    {reduce, "bank_shares", [](T t, X x) { reduce_shares(t, x), t.touch(x.m - x.m / x.n); }},

    {allreduce, "fanin_fanout", up_and_down},
    {allreduce, "recursive_king", [](T t, X x) { recursive(t, x.k, x.m); }},
    {allreduce, "reduce_scatter_allgather",
     [](T t, X x) {
       halve(t, x.k, x.m);
       t.exchange(x.k2, x.m, kept, shrinking);
       t.fold(x.k, x.m, kept);
     }},
    {allreduce, "ring", [](T t, X x) { t.ring_of_pieces(x.m, reduced), t.ring_of_pieces(x.m, kept); }},
    {allreduce, "double_binary_tree",
     [](T t, X x) {
       t.nary_tree(2, x.m / 2, reduced), t.nary_tree(2, x.m / 2, kept);
       // A rank is also a leaf of the other tree, and the halves share the links.
       t.cost.processor *= x.n <= 3 ? 2 : 4.0 / 3;
       t.cost.link *= 2;
       t.cost.span = std::max({t.cost.span, t.cost.processor, t.cost.link});
     }},
    {allreduce, "bank_flat", [](T t, X x) { t.await(x.n - 1), t.touch(x.n * x.m); }},
    {allreduce, "bank_tree", [](T t, X x) { climb(t, x), read_slot(t, x.m); }},
    {allreduce, "bank_shares", [](T t, X x) { reduce_shares(t, x), t.touch(x.m); }},

    {scan, "recursive_doubling", [](T t, X x) { t.shifts(2, x.m, reduced); }},
    {scan, "chain", pass_on},
    {exscan, "recursive_doubling", [](T t, X x) { t.shifts(2, x.m, reduced), t.touch(x.m); }},
    {exscan, "chain", pass_on},

    {reduce_scatter_block, "recursive_halving",
     [](T t, X x) { halve(t, x.k, x.n * x.m), t.hop(x.m); }},
    {reduce_scatter_block, "recursive_king", [](T t, X x) { recursive(t, x.k, x.n * x.m); }},
    {reduce_scatter_block, "ring", [](T t, X x) { t.ring(x.m, reduced); }},
    {reduce_scatter_block, "direct", [](T t, X x) {
       const double staged = std::max(2.0, threshold::staging_up_to / std::max(x.m, 1.0));
       t.all_pairs(static_cast<int>(staged), x.m, reduced);
     }},

    {gather, "knomial", gather_by_tree},
    {gather, "direct", star},
    {scatter, "knomial", gather_by_tree},
    {scatter, "direct", star},

    {allgather, "recursive_king",
     [](T t, X x) { t.touch(x.m), gather_recursively(t, x, x.k, x.m); }},
    {allgather, "bruck", [](T t, X x) { t.touch(x.m), t.shifts(x.k, x.m, kept, growing); }},
    {allgather, "ring", circle},
    {allgather, "direct", pairs},
    {allgather, "bank_flat", [](T t, X x) { t.await(x.n - 1), t.touch((x.n + 1) * x.m); }},
    {allgather, "bank_tree",
     [](T t, X x) { t.bank_tree(x.k, x.m, growing), read_slot(t, x.n * x.m); }},

    {alltoall, "bruck", relay_blocks},
    {alltoall, "bruck_remote", relay_blocks},
    {alltoall, "onesided", [](T t, X x) { pairs(t, x), t.all_pairs(x.n, 0, kept); }},
    {alltoall, "pairwise", [](T t, X x) { t.all_pairs(1, x.m, kept), t.touch(x.m); }},
    {alltoall, "throttled", [](T t, X x) { t.all_pairs(x.k, x.m, kept), t.touch(x.m); }},
    {alltoall, "direct", pairs},
    {alltoall, "bank_flat", [](T t, X x) { t.await(x.n - 1), t.touch((2 * x.n - 1) * x.m); }},
});

/// The collective whose formulas serve for one whose blocks differ.
constexpr Collective like(Collective kind) {
  switch (kind) {
    case gatherv:
      return gather;
    case scatterv:
      return scatter;
    case allgatherv:
      return allgather;
    case alltoallv:
      return alltoall;
    case reduce_scatter:
      return reduce_scatter_block;
    default:
      return kind;
  }
}

}  // namespace formulas

}  // namespace

std::optional<Cost> cost_of(const SelectionKey& key, const Selection& selection) {
  if (is_hierarchical(selection.algorithm)) return cost_by_levels(key, selection);
  const Collective kind = formulas::like(key.kind);
  const auto* const formula = std::ranges::find_if(formulas::table, [&](const auto& entry) {
    return entry.kind == kind && entry.name == selection.algorithm;
  });
  if (formula == formulas::table.end()) return std::nullopt;
  auto block = static_cast<double>(selection.cut.length(key.bytes));
  if (key.kind == Collective::reduce_scatter) block /= key.ranks;
  const int second = selection.second_radix != 0 ? selection.second_radix : selection.radix;
  CostSum cost{key};
  formula->add(cost, {key.ranks, block, selection.radix, second});
  return cost.cost;
}

double in_pipeline(const Cost& first, const SelectionKey& key, const Selection& selection) {
  std::size_t window = key.policy->fragments_in_flight;
  if (selection.cut.ring != BankRing::none && !is_hierarchical(selection.algorithm)) {
    // A rank runs such fragments one by one, so only where data flows one way do they overlap.
    window = has_root(key.kind) ? key.policy->long_ring.slots : 1;
  }
  return first.in_pipeline(key.repeats * selection.cut.portions(key.bytes), window);
}

std::optional<double> predict(const SelectionKey& key, const Selection& selection) {
  const std::optional<Cost> cost = cost_of(key, selection);
  if (!cost) return std::nullopt;
  return in_pipeline(*cost, key, selection);
}

}  // namespace weft::impl
