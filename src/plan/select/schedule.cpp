#include "plan/select/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/ir/arguments.hpp"
#include "plan/ir/builder.hpp"
#include "plan/ir/placement.hpp"
#include "plan/lower/lowering.hpp"
#include "plan/select/selection.hpp"
#include "plan/select/size_class.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

// Whether all ranks can tell that none of them has anything to do, or this one is a bystander in
// the root's group of an intercommunicator.
bool is_idle(const Call& call, const TeamInfo& team_info) {
  if (call.is_inter) return has_root(call.kind) && call.root == no_rank;
  if (team_info.size == 1 && record_of(call.kind).input == BlockCount::none) return true;
  return has_common_size(call.kind) && !only_synchronizes(call.kind) && call.block_size == 0;
}

NodeLayout layout_of(const Placement& placement) {
  const auto& sockets = placement.sockets;
  const auto used =
      sockets.begin() + std::min<std::ptrdiff_t>(std::ssize(sockets), placement.ranks());
  return {.nodes = placement.nodes(),
          .widest = placement.widest(),
          .narrowest = placement.narrowest(),
          .is_consecutive = placement.is_consecutive(),
          .spans_sockets = placement.nodes() == 1 &&
                           std::adjacent_find(sockets.begin(), used, std::not_equal_to{}) != used};
}

std::size_t sum_of(std::span<const Bytes> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
}

Extents extents_of(const Call& call, const TeamInfo& team_info) {
  const CollectiveRecord& record = record_of(call.kind);
  if (only_synchronizes(call.kind)) return {};
  const Bytes one = call.block_size;
  const auto size_of = [&](BlockCount blocks) {
    return blocks == BlockCount::per_rank ? Bytes{one * team_info.size} : one;
  };
  if (record.input == BlockCount::none) {
    return {one, {}, one, team_info.self == call.root, team_info.self != call.root};
  }
  return {one, call.in_place ? Bytes{} : size_of(record.input), size_of(record.output),
          call.in_place};
}

/// The key of a mapped schedule that gives the same bits as this decision does.
SelectionKey mapped_key_for(const Decision& decision) {
  SelectionKey key = decision.key;
  const Selection& staged = decision.selection;
  if (is_reduction(key.kind)) {
    key.brackets = brackets_of(staged.algorithm->traits, staged.radix, key.ranks);
  }
  return key;
}

// Whether a mapped schedule would serve the call better, given buffers in the pool. A tuning file
// was measured on private buffers, so only `WEFT_ALGORITHM` has the last word.
bool is_worth_mapping(const Decision& decision) {
  const SelectionKey& key = decision.key;
  const std::size_t block =
      key.kind == Collective::reduce_scatter ? key.bytes / key.ranks : key.bytes;
  return block >= threshold::mapped_from && key.may_use_bank && !key.lacks_bank &&
         key.layout.nodes == 1 && !key.is_triggered &&
         find_in(Family::mapped, mapped_key_for(decision)) != nullptr &&
         decision.selection.algorithm->traits.family == Family::flat &&
         (decision.rule == nullptr || !decision.rule->is_forced());
}

// A rule that begins or ends within a size class holds for only some of its calls.
bool may_be_elastic(const Decision& decision) {
  const SelectionKey& key = decision.key;
  if (!decision.selection.algorithm->traits.is_elastic) return false;
  if (!has_equal_blocks(key.kind)) return true;
  const auto splits_class = [&](std::size_t last_before) {
    return last_before < key.bytes && size_class_of(last_before) == key.bytes;
  };
  return key.bytes != 0 && !key.is_triggered &&
         std::ranges::none_of(key.policy->rules, [&](const Rule& rule) {
           return rule.algorithm->kind == key.kind &&
                  (splits_class(rule.bytes.least - 1) || splits_class(rule.bytes.most));
         });
}

void make_elastic(Schedule& schedule, Collective kind) {
  schedule.is_elastic = true;
  if (std::exchange(schedule.fragments, 1) > 1) schedule.last = std::exchange(schedule.body, {});
  if (has_equal_blocks(kind)) return;
  for (Step& step : schedule.last.steps) {
    for (Slice* const slice : {&step.target, &step.first}) {
      if (slice->size != 0) slice->size = whole_block;
    }
  }
}

bool is_exchange(const Schedule& schedule) {
  const Plan& plan = schedule.last;
  return schedule.fragments == 1 && schedule.ring == BankRing::none && !schedule.is_mapped() &&
         !schedule.has_chain() && !plan.exposed && plan.scratch_size == 0 &&
         plan.dependent_lists.empty() &&
         std::ranges::count(plan.steps, Action::reduce, &Step::action) == 0;
}

BankRing ring_of(const SelectionKey& key, const Selection& selection) {
  if (key.lacks_bank) return BankRing::none;
  const bool is_in_lockstep =
      selection.algorithm->traits.family == Family::flat && !is_one_way(key.kind);
  const BankRing ring = selection.cut.ring;
  return ring == BankRing::long_slots && is_in_lockstep ? BankRing::paired_slots : ring;
}

// The hash also keeps most mismatched calls, which are a program's error, out of peers' memory.
std::uint16_t form_of(const Call& call, const SelectionKey& key, const Traits& traits) {
  std::uint64_t hash = 0;
  for (const std::uint64_t fact : {static_cast<std::size_t>(key.kind), key.bytes, key.element,
                                   static_cast<std::size_t>(call.root)}) {
    hash = (hash + fact + 1) * 0x9e3779b97f4a7c15;
  }
  const bool in_place = call.in_place && traits.has_own_plan_in_place;
  return static_cast<std::uint16_t>(hash >> 50 << 2 | (in_place ? 2U : 1U));
}

void add_chains(Schedule& schedule, const Call& call, const TeamInfo& team_info) {
  if (!schedule.last.has_messages && !schedule.body.has_messages) return;
  schedule.extents = extents_of(call, team_info);
  Offload offload = call.offload;
  // The processor reduces on a bank, so other ranks must not get other bits from the card.
  if (schedule.is_mixed && offload.atomics == Atomics::in_order) offload.atomics = Atomics::none;
  schedule.body_chain = lower(schedule.body, offload, call.element_size);
  schedule.last_chain = lower(schedule.last, offload, call.element_size);
}

Ref<Schedule> build(const Call& call, const TeamInfo& team_info, const SelectionKey& key,
                    const Selection& selection, SelectionTrace* trace) {
  const Algorithm& algorithm = *selection.algorithm;
  const Traits& traits = algorithm.traits;
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = algorithm.name;
  schedule->record = &algorithm;
  if (traits.family == Family::mapped) schedule->form = form_of(call, key, traits);
  if (is_idle(call, team_info)) return schedule;

  const std::size_t total = has_equal_blocks(call.kind) ? call.block_size : Bytes{};
  schedule->ring = ring_of(key, selection);
  schedule->slot_bytes = selection.cut.slot_bytes;
  schedule->is_mixed = traits.family == Family::hierarchical && schedule->ring != BankRing::none;
  schedule->fragments = selection.cut.count(total);
  schedule->fragment_size = Bytes{selection.cut.length(total)};
  schedule->fragments_in_flight = key.policy->fragments_in_flight;

  const auto plan_for = [&](std::size_t length, SelectionTrace* stage_trace) {
    const StageSelection stages{key, selection, stage_trace};
    Arguments arguments{call, team_info, length, selection.radix, selection.second_radix};
    arguments.stages = &stages;
    PlanBuilder plan{Bytes{length}, Bytes{key.element}};
    algorithm.write(plan, arguments);
    return std::move(plan).finish();
  };
  if (schedule->fragments > 1) {
    schedule->body = plan_for(schedule->fragment_size, std::exchange(trace, nullptr));
  }
  schedule->last = plan_for(total - (schedule->fragments - 1) * schedule->fragment_size, trace);
  if (key.is_triggered) add_chains(*schedule, call, team_info);
  schedule->is_exchange = is_exchange(*schedule);
  return schedule;
}

}  // namespace

SelectionKey selection_key_of(const Call& call, const TeamInfo& team_info) {
  const bool has_bank = team_info.has_bank && !call.lacks_bank;
  const bool follows_bank =
      is_reduction(call.kind) && (team_info.has_bank || team_info.may_have_bank);
  SelectionKey key{.kind = call.kind,
                   .ranks = team_info.size,
                   .may_use_bank = (has_bank || follows_bank) && team_info.size > 1,
                   .prefers_single_copy = team_info.prefers_single_copy,
                   .expects_losses = team_info.expects_losses,
                   .commutative = call.commutative || !is_reduction(call.kind),
                   .is_triggered = call.offload.is_on};
  if (has_equal_blocks(call.kind) && !only_synchronizes(call.kind)) key.bytes = call.block_size;
  if (call.kind == Collective::reduce_scatter) key.bytes = sum_of(call.shares);
  if (call.kind == Collective::allgatherv) key.bytes = sum_of(call.output_sizes) / team_info.size;
  if (is_reduction(call.kind)) key.element = std::max<std::size_t>(call.element_size, 1);
  if (team_info.placement != nullptr) key.layout = layout_of(*team_info.placement);
  if (team_info.policy != nullptr) key.policy = team_info.policy;
  // A card cannot use the bank, so the bank serves only the nodes' stages of a hierarchy.
  if (key.is_triggered && key.layout.nodes == 1) key.may_use_bank = false;
  key.lacks_bank = key.may_use_bank && !has_bank;
  return key;
}

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  const Selection& selection) {
  return build(call, team_info, selection_key_of(call, team_info), selection, nullptr);
}

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info,
                                  SelectionTrace& trace) {
  const SelectionKey key = selection_key_of(call, team_info);
  const Decision decision = decide(key);
  if (call.is_elastic && (is_idle(call, team_info) || !may_be_elastic(decision))) {
    return make_ref<Schedule>();
  }
  if (!is_idle(call, team_info)) trace.push_back(decision);
  const Ref<Schedule> schedule = build(call, team_info, key, decision.selection, &trace);
  schedule->may_be_mapped = is_worth_mapping(decision);
  if (call.is_elastic) make_elastic(*schedule, call.kind);
  return schedule;
}

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info) {
  const SelectionKey key = selection_key_of(call, team_info);
  return build(call, team_info, key, select(key), nullptr);
}

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info, Family family) {
  SelectionKey key = selection_key_of(call, team_info);
  if (family == Family::mapped && is_reduction(call.kind)) key = mapped_key_for(decide(key));
  return build(call, team_info, key, select_in(family, call, key), nullptr);
}

}  // namespace weft::impl
