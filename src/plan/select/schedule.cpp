#include "plan/select/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/algorithms/mapping.hpp"
#include "plan/ir/arguments.hpp"
#include "plan/ir/builder.hpp"
#include "plan/ir/placement.hpp"
#include "plan/lower/lowering.hpp"
#include "plan/select/catalog.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {
namespace {

// Whether all ranks can tell that none of them has anything to do.
bool is_idle(const Call& call, const TeamInfo& team_info) {
  switch (call.kind) {
    using enum Collective;
    case barrier:
    case fanin:
    case fanout:
      return team_info.size == 1;
    case bcast:
      return team_info.size == 1 || call.block_size == 0;
    case neighbor_allgather:
    case neighbor_alltoall:
      return false;  // ranks that are not connected may use different sizes
    default:
      return has_equal_blocks(call.kind) && call.block_size == 0;
  }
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
  using enum Collective;
  if (call.kind == barrier) return {};
  const Bytes one = call.block_size;
  const Bytes all{one * team_info.size};
  if (call.kind == bcast)
    return {one, {}, one, team_info.self == call.root, team_info.self != call.root};
  const Bytes input = call.kind == alltoall ? all : one;
  return {one, call.in_place ? Bytes{} : input, call.kind == allreduce ? one : all, call.in_place};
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
  const bool is_layered = is_hierarchical(selection.algorithm);
  const bool is_mapped = selection.algorithm == mapped_name;
  const Algorithm& algorithm = is_mapped ? mapped_algorithms_of(call.kind).front()
                                         : find_any_algorithm(call.kind, selection.algorithm);
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = algorithm.name;
  if (is_mapped) schedule->form = form_of(call, key);
  if (is_idle(call, team_info)) return schedule;

  const std::size_t total = has_equal_blocks(call.kind) ? call.block_size : Bytes{};
  schedule->ring = selection.cut.ring;
  schedule->is_mixed = is_layered && schedule->ring != BankRing::none;
  schedule->fragments = selection.cut.count(total);
  schedule->fragment_size = Bytes{selection.cut.length(total)};
  schedule->fragments_in_flight = key.policy->fragments_in_flight;

  const auto plan_for = [&](std::size_t length, SelectionTrace* stages) {
    const Arguments arguments{call, team_info, length, selection.radix, selection.second_radix};
    if (is_layered) return plan_by_levels(key, selection, arguments, length, stages);
    PlanBuilder plan{Bytes{length}, Bytes{key.element}};
    algorithm.write(plan, arguments);
    return std::move(plan).finish();
  };
  if (schedule->fragments > 1) {
    schedule->body = plan_for(schedule->fragment_size, std::exchange(trace, nullptr));
  }
  schedule->last = plan_for(total - (schedule->fragments - 1) * schedule->fragment_size, trace);
  if (key.is_triggered) add_chains(*schedule, call, team_info);
  return schedule;
}

}  // namespace

SelectionKey selection_key_of(const Call& call, const TeamInfo& team_info) {
  SelectionKey key{.kind = call.kind,
                   .ranks = team_info.size,
                   .may_use_bank = team_info.has_bank && !call.persistent && team_info.size > 1,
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
  if (!is_idle(call, team_info)) trace.push_back(decision);
  const Ref<Schedule> schedule = build(call, team_info, key, decision.selection, &trace);
  schedule->may_be_mapped =
      !team_info.expects_losses && !key.is_triggered && is_worth_mapping(decision);
  return schedule;
}

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info) {
  const SelectionKey key = selection_key_of(call, team_info);
  return build(call, team_info, key, select(key), nullptr);
}

}  // namespace weft::impl
