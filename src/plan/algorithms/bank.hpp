// What the algorithms on a node's shared bank have in common. They are for two members or more, and
// run in the order written, so each publishes before it waits.
#pragma once

#include "plan/algorithms/algorithms.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl::on_bank {

// The counters of a slot.
inline constexpr std::uint16_t filled = 0;
inline constexpr std::uint16_t share_reduced = 1;

inline Slice slot(const Team& team, int member, std::size_t size) {
  return {Space::bank, static_cast<std::uint32_t>(team[member]), 0, size};
}

inline void publish(PlanBuilder& plan, const Team& team, Slice data) {
  const Slice own = slot(team, team.self(), data.size);
  plan.copy(own, data);
  plan.signal(filled, {own});
}

/// Returns `shared`, which its owner has filled by the time that any step reads it.
inline Slice await(PlanBuilder& plan, Slice shared, std::uint16_t counter = filled) {
  plan.wait(Rank{static_cast<int>(shared.block)}, counter, {shared});
  return shared;
}

/// Publishes the equal blocks for the members ahead of this one, the nearest first.
void publish_blocks(PlanBuilder& plan, const Team& team, const Blocks& in);
/// This member's block among those that `owner` has published.
Slice await_block(PlanBuilder& plan, const Team& team, int owner, std::size_t size);

void bcast_flat(PlanBuilder& plan, const Team& team, Slice data, int root);

/// One member fills its slot, and the others read it.
inline void add_reading_cost(CostSum& cost, double bytes) {
  cost.touch(bytes);
  cost.await(1);
  cost.touch_elsewhere(bytes);
}

/// For data that flows one way, so that short fragments overlap.
inline Cut cut_one_way(const Traits& traits, const SelectionKey& key) {
  return in_slots(traits, key, threshold::bank_rooted_fragment_from);
}

}  // namespace weft::impl::on_bank
