#include "plan/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/arguments.hpp"
#include "plan/builder.hpp"
#include "plan/catalog.hpp"
#include "plan/hierarchy.hpp"
#include "plan/lowering.hpp"
#include "plan/mapping.hpp"
#include "plan/placement.hpp"
#include "plan/selection.hpp"

namespace weft::impl {
namespace {

// Whether all ranks can tell that none of them has anything to do.
bool is_idle(const Call& call, const Party& party) {
  switch (call.kind) {
    using enum Collective;
    case barrier:
    case fanin:
    case fanout:
      return party.size == 1;
    case bcast:
      return party.size == 1 || call.block_size == 0;
    case neighbor_allgather:
    case neighbor_alltoall:
      return false;  // ranks that are not connected may use different sizes
    default:
      return has_equal_blocks(call.kind) && call.block_size == 0;
  }
}

Terrain terrain_of(const Placement& placement) {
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

Extents extents_of(const Call& call, const Party& party) {
  using enum Collective;
  if (call.kind == barrier) return {};
  const Bytes one = call.block_size;
  const Bytes all{one * party.size};
  if (call.kind == bcast) return {one, {}, one, party.self == call.root, party.self != call.root};
  const Bytes input = call.kind == alltoall ? all : one;
  return {one, call.in_place ? Bytes{} : input, call.kind == allreduce ? one : all, call.in_place};
}

void add_chains(Schedule& schedule, const Call& call, const Party& party) {
  if (!schedule.last.has_messages && !schedule.body.has_messages) return;
  schedule.extents = extents_of(call, party);
  Offload offload = call.offload;
  // Steps on a bank fall to the processor, and one sum must not be the card's on other ranks.
  if (schedule.is_mixed && offload.atomics == Atomics::in_order) offload.atomics = Atomics::none;
  schedule.body_chain = lower(schedule.body, offload, call.element_size);
  schedule.last_chain = lower(schedule.last, offload, call.element_size);
}

Ref<Schedule> build(const Call& call, const Party& party, const Facts& facts,
                    const Selection& selection, Account* account) {
  const bool is_layered = is_hierarchical(selection.algorithm);
  const bool is_mapped = selection.algorithm == mapped_name;
  const Algorithm& algorithm = is_mapped ? mapped_algorithms_of(call.kind).front()
                                         : find_any_algorithm(call.kind, selection.algorithm);
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = algorithm.name;
  if (is_mapped) schedule->form = form_of(call, facts);
  if (is_idle(call, party)) return schedule;

  const std::size_t total = has_equal_blocks(call.kind) ? call.block_size : Bytes{};
  schedule->ring = selection.cut.ring;
  schedule->is_mixed = is_layered && schedule->ring != BankRing::none;
  schedule->fragments = selection.cut.count(total);
  schedule->fragment_size = Bytes{selection.cut.length(total)};
  schedule->fragments_in_flight = facts.policy->fragments_in_flight;

  const auto plan_for = [&](std::size_t length, Account* stages) {
    const Arguments arguments{call, party, length, selection.radix, selection.second_radix};
    if (is_layered) return plan_by_levels(facts, selection, arguments, length, stages);
    PlanBuilder plan{Bytes{length}, Bytes{facts.element}};
    algorithm.write(plan, arguments);
    return std::move(plan).finish();
  };
  if (schedule->fragments > 1) {
    schedule->body = plan_for(schedule->fragment_size, std::exchange(account, nullptr));
  }
  schedule->last = plan_for(total - (schedule->fragments - 1) * schedule->fragment_size, account);
  if (facts.is_triggered) add_chains(*schedule, call, party);
  return schedule;
}

}  // namespace

Facts facts_of(const Call& call, const Party& party) {
  Facts facts{.kind = call.kind,
              .ranks = party.size,
              .may_use_bank = party.has_bank && !call.persistent && party.size > 1,
              .prefers_single_copy = party.prefers_single_copy,
              .expects_losses = party.expects_losses,
              .commutative = call.commutative || !is_reduction(call.kind),
              .is_triggered = call.offload.is_on};
  if (has_equal_blocks(call.kind) && !only_synchronizes(call.kind)) facts.bytes = call.block_size;
  if (call.kind == Collective::reduce_scatter) facts.bytes = sum_of(call.shares);
  if (call.kind == Collective::allgatherv) facts.bytes = sum_of(call.output_sizes) / party.size;
  if (is_reduction(call.kind)) facts.element = std::max<std::size_t>(call.element_size, 1);
  if (party.placement != nullptr) facts.terrain = terrain_of(*party.placement);
  if (party.policy != nullptr) facts.policy = party.policy;
  // A card cannot use the bank, so that serves only the nodes' stages of a hierarchy.
  if (facts.is_triggered && facts.terrain.nodes == 1) facts.may_use_bank = false;
  return facts;
}

Ref<const Schedule> make_schedule(const Call& call, const Party& party,
                                  const Selection& selection) {
  return build(call, party, facts_of(call, party), selection, nullptr);
}

Ref<const Schedule> make_schedule(const Call& call, const Party& party, Account& account) {
  const Facts facts = facts_of(call, party);
  const Decision decision = decide(facts);
  if (!is_idle(call, party)) account.push_back(decision);
  const Ref<Schedule> schedule = build(call, party, facts, decision.selection, &account);
  schedule->may_be_mapped =
      !party.expects_losses && !facts.is_triggered && is_worth_mapping(decision);
  if (schedule->may_be_mapped && schedule->is_bank_only()) schedule->heat = heat_of(call);
  return schedule;
}

Ref<const Schedule> make_schedule(const Call& call, const Party& party) {
  const Facts facts = facts_of(call, party);
  return build(call, party, facts, select(facts), nullptr);
}

}  // namespace weft::impl
