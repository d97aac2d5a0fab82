#include "plan/select/cutting.hpp"

#include <algorithm>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/ir/blocks.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

// Whole elements: about `wanted` bytes, at most `limit` unless one element is longer.
std::size_t fragment_of(const SelectionKey& f, std::size_t wanted, std::size_t limit) {
  if (f.bytes <= std::min(wanted, limit)) return f.bytes;
  const std::size_t unit = cutting_unit(std::min(wanted, limit), f.element);
  return std::max<std::size_t>(1, std::min((wanted + unit - 1) / unit, limit / unit)) * unit;
}

std::size_t unless_set(const SelectionKey& f, std::size_t usual) {
  return f.policy->fragment_size != 0 ? f.policy->fragment_size : usual;
}

Cut in_fragments(const SelectionKey& f, std::size_t usual) {
  const std::size_t size = unless_set(f, usual);
  return {BankRing::none, size == 0 ? 0 : fragment_of(f, size, size)};
}

BankRing ring_for(const SelectionKey& f, std::size_t bytes) {
  if (bytes <= f.policy->slot_size(BankRing::short_slots)) return BankRing::short_slots;
  return bytes <= f.policy->long_ring.slot_size ? BankRing::long_slots : BankRing::none;
}

Cut cut_on_bank(const Algorithm& algorithm, const SelectionKey& f) {
  const std::size_t blocks = algorithm.traits.blocks_in_slot(f.ranks);
  if (algorithm.traits.is_whole) return {ring_for(f, f.bytes * blocks), f.bytes};
  const bool is_rooted = f.kind == Collective::bcast || algorithm.name == "bank_tree";
  const std::size_t least =
      is_rooted ? threshold::bank_rooted_fragment_from : threshold::bank_symmetric_fragment_from;
  const std::size_t even = (f.bytes + threshold::bank_fragments - 1) / threshold::bank_fragments;
  const std::size_t size =
      fragment_of(f, unless_set(f, std::max(even, least)), f.policy->long_ring.slot_size / blocks);
  return {ring_for(f, size * blocks), size};
}

Cut cut_by_levels(const Algorithm& algorithm, const SelectionKey& f) {
  using namespace threshold;
  if (algorithm.name == by_shares) {
    return in_fragments(f, std::min(f.layout.narrowest * share_fragment, longest_fragment));
  }
  const bool gathers = f.kind == Collective::allgather;
  const std::size_t room = f.may_use_bank ? f.policy->long_ring.slot_size : pipeline_fragment;
  Cut cut = in_fragments(f, gathers ? std::max(reduction_fragment / f.ranks, kib) : room);
  if (f.may_use_bank) cut.ring = ring_for(f, cut.length(f.bytes) * (gathers ? f.ranks : 1));
  return cut;
}

}  // namespace

Cut cut_for(const Algorithm& algorithm, const SelectionKey& f) {
  using enum Collective;
  using namespace threshold;
  if (f.level != Level::all) return {};
  if (is_hierarchical(algorithm.name)) return cut_by_levels(algorithm, f);
  if (algorithm.traits.needs_bank()) return cut_on_bank(algorithm, f);
  // From the neighbourhood collectives on, ranks need not agree on a size.
  if (algorithm.traits.is_whole || f.kind >= neighbor_allgather) return {};
  if (algorithm.traits.is_pipelined || algorithm.name.starts_with("fanin") || f.kind == scan ||
      f.kind == exscan) {
    return in_fragments(f, pipeline_fragment);
  }
  // A ring's hops carry one piece of a fragment each, and it needs scratch for only two.
  if (f.kind == allreduce && algorithm.name == "ring") {
    return in_fragments(f, std::max(reduction_fragment, f.ranks * pipeline_fragment));
  }
  return in_fragments(f, is_reduction(f.kind) ? reduction_fragment : 0);
}

}  // namespace weft::impl
