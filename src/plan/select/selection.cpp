#include "plan/select/selection.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "base/error.hpp"
#include "plan/ir/blocks.hpp"
#include "plan/select/cost_model.hpp"
#include "plan/select/size_class.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

bool is_single_copy(const SelectionKey& key) {
  if (!key.prefers_single_copy || key.bytes < threshold::single_copy_from) return false;
  if (key.kind == Collective::bcast) return key.ranks <= threshold::single_copy_bcast_ranks_up_to;
  return !is_reduction(key.kind);
}

std::string_view penalty(const Algorithm& algorithm, const SelectionKey& key) {
  const Traits& traits = algorithm.traits;
  if (traits.needs_bank() && is_single_copy(key)) return "copies twice, against WEFT_SINGLE_COPY";
  if (traits.is_only_on_request()) return "runs only when asked for";
  if (traits.is_linear && key.ranks > threshold::linear_ranks_up_to) {
    return "has a plan that grows with the rank count";
  }
  if (traits.stages_all_blocks &&
      key.bytes > threshold::whole_scratch_up_to /
                      (key.kind == Collective::reduce_scatter ? 1 : key.ranks)) {
    return "needs scratch for all ranks' blocks";
  }
  return traits.penalty != nullptr ? traits.penalty(key) : std::string_view{};
}

Candidate assess(const Algorithm& algorithm, const SelectionKey& key) {
  const int usual = algorithm.traits.usual_radix;
  Candidate best{.selection = {.algorithm = &algorithm, .radix = usual},
                 .why_unsupported = why_unsupported(algorithm, 2, key)};
  if (!best.why_unsupported.empty()) return best;
  best.selection.cut = cut_for(algorithm, key);
  best.penalty = penalty(algorithm, key);
  for (const int radix : radices_to_try(algorithm.traits, key.ranks)) {
    if (!why_unsupported(algorithm, radix, key).empty()) break;
    const auto time = predict(key, {&algorithm, best.selection.cut, radix});
    if (!time || (best.time && *best.time <= *time)) continue;
    best.time = time;
    best.selection.radix = radix;
  }
  return best;
}

// The model judges a call by its size class, so that an elastic schedule is the choice for them
// all.
SelectionKey typical_of(SelectionKey key) {
  if (key.level == Level::all) key.bytes = size_class_of(key.bytes);
  return key;
}

// Of equally quick algorithms, the catalog lists the plainer one later.
bool is_better(const Candidate& one, const Candidate& other) {
  const auto standing = [](const Candidate& candidate) {
    const Traits& traits = candidate.selection.algorithm->traits;
    return std::tuple{!candidate.why_unsupported.empty(),
                      traits.is_only_on_request(),
                      !candidate.time,
                      !candidate.penalty.empty(),
                      candidate.time,
                      traits.family};
  };
  if (standing(one) != standing(other)) return standing(one) < standing(other);
  return one.selection.algorithm > other.selection.algorithm;
}

// A call within one node, or with one rank on each, also matches the rules for a stage at that
// level.
bool matches(const Rule& rule, const SelectionKey& key) {
  const bool is_like_stage =
      key.level == Level::all &&
      (key.layout.nodes == 1 ? rule.level == Level::node
                             : rule.level == Level::leaders && key.layout.nodes == key.ranks);
  return rule.algorithm->kind == key.kind && (rule.level == key.level || is_like_stage) &&
         rule.bytes.contains(key.bytes) && rule.ranks.contains(key.ranks) &&
         rule.nodes.contains(key.layout.nodes);
}

// Whole elements: about `wanted` bytes, at most `limit` unless one element is longer.
std::size_t fragment_of(const SelectionKey& key, std::size_t wanted, std::size_t limit) {
  if (key.bytes <= std::min(wanted, limit)) return key.bytes;
  const std::size_t unit = cutting_unit(std::min(wanted, limit), key.element);
  return std::max<std::size_t>(1, std::min((wanted + unit - 1) / unit, limit / unit)) * unit;
}

std::size_t unless_set(const SelectionKey& key, std::size_t usual) {
  return key.policy->fragment_size != 0 ? key.policy->fragment_size : usual;
}

// It follows the size class, as an elastic schedule does.
std::size_t pipeline_fragment(const Traits& traits, const SelectionKey& key) {
  if (key.layout.nodes == 1) return threshold::pipeline_fragment;
  const auto ranks = static_cast<std::size_t>(key.ranks);
  const std::size_t relays = traits.is_linear ? ranks - 2 : std::bit_width(ranks - 1) - 1;
  // With nobody to pass it on, only a reduction gains from a piece that has come early.
  if (relays == 0) return is_reduction(key.kind) ? threshold::network_fragment_up_to : 0;
  const std::size_t even =
      size_class_of(key.bytes) / threshold::network_fragments_per_relay / relays;
  return std::clamp(std::bit_floor(even), threshold::pipeline_fragment,
                    threshold::network_fragment_up_to);
}

Decision choose(const SelectionKey& key) {
  Decision decision{.key = key};
  for (const Rule& rule : key.policy->rules) {
    if (key.ranks == 1 || !matches(rule, key)) continue;
    const Algorithm& algorithm = *rule.algorithm;
    const std::string_view why_not = why_unsupported(algorithm, rule.radix, key);
    if (why_not.empty()) {
      decision.rule = &rule;
      decision.selection = {&algorithm, cut_for(algorithm, key), rule.radix, rule.second_radix};
      return decision;
    }
    if (decision.refused != nullptr) continue;
    decision.refused = &rule;
    decision.why_unsupported = why_not;
  }
  Candidate best;
  const SelectionKey typical = typical_of(key);
  for (const Algorithm& algorithm : algorithms_of(key.kind)) {
    const Candidate candidate = assess(algorithm, typical);
    if (best.selection.algorithm == nullptr || is_better(candidate, best)) best = candidate;
  }
  decision.selection = best.selection;
  decision.selection.cut = cut_for(*best.selection.algorithm, key);
  return decision;
}

}  // namespace

// On the bank the radix changes only who combines what.
Brackets brackets_of(const Traits& traits, int radix, int ranks) {
  if (ranks <= 2 && traits.keeps_order) return Brackets::recursive_doubling;
  if (traits.radices > 0 && radix != 2 && !traits.needs_bank()) return Brackets::other;
  if (traits.brackets != Brackets::binomial) return traits.brackets;
  return std::has_single_bit(static_cast<unsigned>(ranks)) ? Brackets::recursive_doubling
                                                           : Brackets::other;
}

std::string spell(const Selection& selection) {
  return spell_choice(*selection.algorithm, selection.radix, selection.second_radix);
}

std::string_view why_unsupported(const Algorithm& algorithm, int radix, const SelectionKey& key) {
  const Traits& traits = algorithm.traits;
  const Brackets brackets = brackets_of(traits, radix, key.ranks);
  if (key.policy->reproducible && is_reduction(key.kind) &&
      brackets != Brackets::recursive_doubling) {
    return "would give other bits than WEFT_REPRODUCIBLE promises";
  }
  if (key.brackets.value_or(brackets) != brackets)
    return "would give other bits than the bank does";
  if (key.expects_losses && traits.is_one_sided) return "cannot outlive a lost rank";
  if (key.is_triggered && traits.is_one_sided) return "has steps that no chain has";
  if (key.is_triggered && traits.is_linear && !traits.needs_bank() &&
      key.ranks > threshold::linear_chain_ranks_up_to) {
    return "has a plan too long for a card";
  }
  if (key.level != Level::all) {
    if (traits.family == Family::hierarchical) return "cannot be a stage of itself";
    if (traits.needs_whole_slot || traits.is_one_sided) return "cannot be one stage of several";
  }
  if (!traits.keeps_order && !key.commutative) return "needs a commutative operator";
  if (key.ranks > traits.most_ranks) return "cannot serve so many ranks";
  if (traits.needs_bank()) {
    if (!key.may_use_bank || key.lacks_bank || key.layout.nodes > 1 || key.ranks < 2)
      return "needs ranks that share a bank";
    const std::size_t room = key.policy->long_ring.slot_size / traits.blocks_in_slot(key.ranks);
    if ((traits.is_whole ? key.bytes : key.element) > room)
      return "needs more room than a slot of the bank has";
  }
  return traits.why_unsupported != nullptr ? traits.why_unsupported(key) : std::string_view{};
}

int linear_extent(const SelectionKey& key, const Selection& selection) {
  const Traits& traits = selection.algorithm->traits;
  if (traits.widest_linear_stage != nullptr) return traits.widest_linear_stage(key, selection);
  // A pipeline's hops grow with the rank count, but its plans do not.
  return traits.is_linear && !traits.is_pipelined ? key.ranks : 0;
}

const Algorithm* find_in(Family family, const SelectionKey& key) {
  for (const Algorithm& algorithm : algorithms_of(key.kind, family)) {
    if (!key.brackets || key.brackets == algorithm.traits.brackets) return &algorithm;
  }
  return nullptr;
}

Selection select_in(Family family, const Call& call, SelectionKey key) {
  const Algorithm* const algorithm = find_in(family, key);
  if (algorithm == nullptr) {
    fail(Errc::argument, "{} cannot run on this communicator", name_of(call.kind));
  }
  key.in_place = call.in_place;
  return {algorithm, cut_for(*algorithm, key)};
}

std::span<const int> radices_to_try(const Traits& traits, int ranks) {
  static constexpr std::array radices{2, 3, 4, 8};
  return {radices.begin(),
          std::ranges::upper_bound(radices, traits.radices == 0 ? 2 : std::max(ranks, 2))};
}

std::vector<Candidate> candidates(const SelectionKey& key) {
  std::vector<Candidate> all;
  for (const Algorithm& algorithm : algorithms_of(key.kind)) {
    all.push_back(assess(algorithm, typical_of(key)));
  }
  std::ranges::sort(all, is_better);
  for (auto& [selection, time, why_not, penalty] : all) {
    if (!why_not.empty()) continue;
    selection.cut = cut_for(*selection.algorithm, key);
    time = predict(key, selection);
  }
  return all;
}

// The brackets are chosen first. Messages then stand in for the bank, in a whole call or a stage.
Decision decide(const SelectionKey& key) {
  SelectionKey with_bank = key;
  with_bank.lacks_bank = false;
  Decision decision = choose(with_bank);
  const Selection first = decision.selection;
  if (key.lacks_bank && first.algorithm->traits.needs_bank()) {
    SelectionKey alike = key;
    alike.brackets = brackets_of(first.algorithm->traits, first.radix, key.ranks);
    decision = choose(alike);
  }
  decision.key = key;
  return decision;
}

Cut in_fragments(const SelectionKey& key, std::size_t usual) {
  const std::size_t size = unless_set(key, usual);
  return {BankRing::none, size == 0 ? 0 : fragment_of(key, size, size)};
}

Cut on_ring(const SelectionKey& key, std::size_t fragment_size, std::size_t slot_bytes) {
  for (const BankRing ring : {BankRing::short_slots, BankRing::long_slots}) {
    if (slot_bytes <= key.policy->slot_size(ring)) return {ring, fragment_size, slot_bytes};
  }
  return {BankRing::none, fragment_size};
}

Cut in_slots(const Traits& traits, const SelectionKey& key, std::size_t least) {
  const std::size_t blocks = traits.blocks_in_slot(key.ranks);
  if (traits.is_whole) return on_ring(key, key.bytes, key.bytes * blocks);
  const std::size_t even = (key.bytes + threshold::bank_fragments - 1) / threshold::bank_fragments;
  const std::size_t size = fragment_of(key, unless_set(key, std::max(even, least)),
                                       key.policy->long_ring.slot_size / blocks);
  return on_ring(key, size, size * blocks);
}

Cut usual_cut(const Traits& traits, const SelectionKey& key) {
  if (traits.needs_bank()) return in_slots(traits, key, threshold::bank_symmetric_fragment_from);
  if (traits.is_whole || !has_common_size(key.kind)) return {};
  if (traits.is_pipelined) return in_fragments(key, pipeline_fragment(traits, key));
  return in_fragments(key, is_reduction(key.kind) ? threshold::reduction_fragment : 0);
}

// A stage runs within a fragment of its hierarchy.
Cut cut_for(const Algorithm& algorithm, const SelectionKey& key) {
  return key.level == Level::all ? algorithm.cut(algorithm.traits, key) : Cut{};
}

}  // namespace weft::impl
