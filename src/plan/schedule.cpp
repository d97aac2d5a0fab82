#include "plan/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/arguments.hpp"
#include "plan/builder.hpp"
#include "plan/catalog.hpp"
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

}  // namespace

Facts facts_of(const Call& call, const Party& party) {
  Facts facts{.kind = call.kind,
              .ranks = party.size,
              .may_use_bank = party.has_bank && !call.persistent && party.size > 1,
              .prefers_single_copy = party.prefers_single_copy};
  if (has_equal_blocks(call.kind)) facts.bytes = call.block_size;
  if (call.kind == Collective::reduce_scatter) {
    facts.bytes = std::accumulate(call.shares.begin(), call.shares.end(), std::size_t{0});
  }
  if (is_reduction(call.kind)) facts.element = std::max<std::size_t>(call.element_size, 1);
  return facts;
}

Ref<const Schedule> make_schedule(const Call& call, const Party& party,
                                  const Selection& selection) {
  const Algorithm& algorithm = find_algorithm(call.kind, selection.algorithm);
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = algorithm.name;
  if (is_idle(call, party)) return schedule;

  const Bytes element{facts_of(call, party).element};
  const auto plan_for = [&](std::size_t length) {
    PlanBuilder plan{Bytes{length}, element};
    algorithm.write(plan, Arguments{call, party, length, selection.radix, selection.second_radix});
    return std::move(plan).finish();
  };
  const std::size_t total = has_equal_blocks(call.kind) ? call.block_size : Bytes{};
  const std::size_t wanted = selection.cut.fragment_size;
  const bool is_cut = wanted != 0 && wanted < total;
  schedule->ring = selection.cut.ring;
  schedule->fragments = is_cut ? (total + wanted - 1) / wanted : 1;
  schedule->fragment_size = Bytes{is_cut ? wanted : total};
  if (is_cut) schedule->body = plan_for(wanted);
  schedule->last = plan_for(total - (schedule->fragments - 1) * schedule->fragment_size);
  return schedule;
}

Ref<const Schedule> make_schedule(const Call& call, const Party& party) {
  return make_schedule(call, party, select(facts_of(call, party)));
}

}  // namespace weft::impl
