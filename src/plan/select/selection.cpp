#include "plan/select/selection.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/select/cost.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

// Reproducible reductions all bracket their operands as recursive doubling does: neighbours pair up
// until a power of two is left, and those combine in a perfect binary tree.
bool has_standard_brackets(const Algorithm& algorithm, int radix, int ranks) {
  const std::string_view name = algorithm.name;
  if (ranks <= 2) return algorithm.traits.keeps_order;
  if (algorithm.traits.radices > 0 && radix != 2) return false;
  if (name.starts_with("recursive_") || name.starts_with("reduce_scatter_")) return true;
  const bool is_binomial = name.starts_with("fanin") || name == "bank_tree";
  return is_binomial && std::has_single_bit(static_cast<unsigned>(ranks));
}

bool is_single_copy(const SelectionKey& f) {
  if (!f.prefers_single_copy || f.bytes < threshold::single_copy_from) return false;
  if (f.kind == Collective::bcast) return f.ranks <= threshold::single_copy_bcast_ranks_up_to;
  return !is_reduction(f.kind);
}

std::string_view penalty(const Algorithm& algorithm, const SelectionKey& f) {
  const Traits& traits = algorithm.traits;
  if (traits.needs_bank() && is_single_copy(f)) return "copies twice, against WEFT_SINGLE_COPY";
  if (traits.is_only_on_request()) return "runs only when asked for";
  if (traits.is_linear && f.ranks > threshold::linear_ranks_up_to) {
    return "has a plan that grows with the rank count";
  }
  if (f.kind == Collective::reduce && algorithm.name == "bank_shares" &&
      f.ranks < threshold::bank_shared_reduce_ranks_from) {
    return "holds ranks that a tree would let run ahead";
  }
  if (is_hierarchical(algorithm.name) && f.layout.nodes == 1) {
    return "gains only between sockets, which the model does not tell apart";
  }
  const bool stages_all = f.kind == Collective::alltoall
                              ? algorithm.name == "bruck"
                              : traits.is_whole && f.kind != Collective::allgather;
  const std::size_t blocks = f.kind == Collective::reduce_scatter ? 1 : f.ranks;
  if (stages_all && f.bytes > threshold::whole_scratch_up_to / blocks) {
    return "needs scratch for all ranks' blocks";
  }
  return {};
}

Candidate assess(const Algorithm& algorithm, const SelectionKey& key) {
  const int usual = algorithm.traits.usual_radix;
  Candidate best{.algorithm = &algorithm,
                 .selection = {.algorithm = algorithm.name, .radix = usual},
                 .why_unsupported = why_unsupported(algorithm, 2, key)};
  if (!best.why_unsupported.empty()) return best;
  best.selection.cut = cut_for(algorithm, key);
  best.penalty = penalty(algorithm, key);
  for (const int radix : {2, 3, 4, 8}) {
    if (radix > 2 && (algorithm.traits.radices == 0 || radix > key.ranks ||
                      !why_unsupported(algorithm, radix, key).empty())) {
      break;
    }
    const auto time = predict(key, {algorithm.name, best.selection.cut, radix});
    if (!time || (best.time && *best.time <= *time)) continue;
    best.time = time;
    best.selection.radix = radix;
  }
  return best;
}

// Of equally quick algorithms, the catalog lists the plainer one later.
bool is_better(const Candidate& one, const Candidate& other) {
  const auto standing = [](const Candidate& candidate) {
    return std::tuple{!candidate.why_unsupported.empty(),
                      candidate.algorithm->traits.is_only_on_request(),
                      !candidate.time,
                      !candidate.penalty.empty(),
                      candidate.time,
                      is_hierarchical(candidate.algorithm->name)};
  };
  if (standing(one) != standing(other)) return standing(one) < standing(other);
  return one.algorithm > other.algorithm;
}

void for_each_candidate(const SelectionKey& key, auto visit) {
  for (const Algorithm& algorithm : algorithms_of(key.kind)) visit(assess(algorithm, key));
  for (const Algorithm& algorithm : hierarchies_of(key.kind)) visit(assess(algorithm, key));
}

// A call within one node, or with one rank on each, also matches the rules for a stage at that
// level.
bool matches(const Rule& rule, const SelectionKey& f) {
  const bool is_like_stage =
      f.level == Level::all &&
      (f.layout.nodes == 1 ? rule.level == Level::node
                           : rule.level == Level::leaders && f.layout.nodes == f.ranks);
  return rule.algorithm->kind == f.kind && (rule.level == f.level || is_like_stage) &&
         rule.bytes.contains(f.bytes) && rule.ranks.contains(f.ranks) &&
         rule.nodes.contains(f.layout.nodes);
}

}  // namespace

std::string spell(Collective kind, const Selection& selection) {
  return spell_choice(find_any_algorithm(kind, selection.algorithm), selection.radix,
                      selection.second_radix);
}

std::string_view why_unsupported(const Algorithm& algorithm, int radix, const SelectionKey& f) {
  if (f.policy->reproducible && is_reduction(f.kind) &&
      !has_standard_brackets(algorithm, radix, f.ranks)) {
    return "would give other bits than WEFT_REPRODUCIBLE promises";
  }
  if (f.expects_losses && algorithm.traits.is_one_sided) return "cannot outlive a lost rank";
  if (is_hierarchical(algorithm.name)) return why_not_by_levels(algorithm, f);
  if (f.is_triggered && algorithm.traits.is_one_sided) return "has steps that no chain has";
  if (f.is_triggered && algorithm.traits.is_linear && !algorithm.traits.needs_bank() &&
      f.ranks > threshold::linear_chain_ranks_up_to) {
    return "has a plan too long for a card";
  }
  if (f.level != Level::all && !fits_in_stage(algorithm)) return "cannot be one stage of several";
  const bool has_bank = f.may_use_bank && f.layout.nodes == 1;
  return why_unsupported(algorithm,
                         Requirements{.ranks = f.ranks,
                                      .bytes = f.bytes,
                                      .element = f.element,
                                      .commutative = f.commutative,
                                      .slot_size = has_bank ? f.policy->long_ring.slot_size : 0});
}

std::vector<Candidate> candidates(const SelectionKey& key) {
  std::vector<Candidate> all;
  for_each_candidate(key, [&](const Candidate& candidate) { all.push_back(candidate); });
  std::ranges::sort(all, is_better);
  return all;
}

Decision decide(const SelectionKey& key) {
  Decision decision{.key = key};
  for (const Rule& rule : key.policy->rules) {
    if (key.ranks == 1 || !matches(rule, key)) continue;
    const Algorithm& algorithm = *rule.algorithm;
    const std::string_view why_not = why_unsupported(algorithm, rule.radix, key);
    if (why_not.empty()) {
      decision.rule = &rule;
      decision.selection = {algorithm.name, cut_for(algorithm, key), rule.radix, rule.second_radix};
      return decision;
    }
    if (decision.refused != nullptr) continue;
    decision.refused = &rule;
    decision.why_unsupported = why_not;
  }
  Candidate best;
  for_each_candidate(key, [&](const Candidate& candidate) {
    if (best.algorithm == nullptr || is_better(candidate, best)) best = candidate;
  });
  decision.selection = best.selection;
  return decision;
}

}  // namespace weft::impl
