#include "plan/algorithms/mapping.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/algorithms/mapped.hpp"
#include "plan/ir/arguments.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

namespace mapped_listing {

using enum Collective;
using P = PlanBuilder&;
using A = const Arguments&;

constexpr Algorithm entry(Collective kind, void (*write)(P, A)) {
  return {kind, mapped_name, {.is_linear = true}, write};
}

constexpr std::array entries{
    entry(bcast, [](P p, A a) { bcast_mapped(p, a.team, a.out(), a.root); }),
    entry(reduce, [](P p, A a) { reduce_mapped(p, a.team, a.in(), a.out(), a.root); }),
    entry(allreduce, [](P p, A a) { allreduce_mapped(p, a.team, a.in(), a.out()); }),
    entry(reduce_scatter_block,
          [](P p, A a) { reduce_scatter_block_mapped(p, a.team, a.inputs(), a.out()); }),
    entry(reduce_scatter, [](P p, A a) { reduce_scatter_mapped(p, a.team, a.inputs(), a.out()); }),
    entry(gather, [](P p, A a) { gather_mapped(p, a.team, a.in(), a.outputs(), a.root); }),
    entry(scatter, [](P p, A a) { scatter_mapped(p, a.team, a.inputs(), a.out(), a.root); }),
    entry(allgather, [](P p, A a) { allgather_mapped(p, a.team, a.in(), a.outputs()); }),
    entry(alltoall, [](P p, A a) { alltoall_mapped(p, a.team, a.inputs(), a.outputs()); }),
};

}  // namespace mapped_listing

bool has_other_plan_in_place(Collective kind) {
  using enum Collective;
  return kind == alltoall || kind == reduce_scatter_block || kind == reduce_scatter;
}

// How many pieces make a fragment. Plain copies gain nothing from being cut.
std::size_t pieces_in_fragment(const Call& call, int ranks) {
  using enum Collective;
  if (call.kind == reduce || call.kind == allreduce) return ranks;
  if (call.kind == alltoall) return call.in_place ? 2 : 0;
  return call.kind == reduce_scatter_block ? 1 : 0;
}

}  // namespace

std::span<const Algorithm> mapped_algorithms_of(Collective kind) {
  const auto* const found = std::ranges::find(mapped_listing::entries, kind, &Algorithm::kind);
  return {found, found == mapped_listing::entries.end() ? found : found + 1};
}

// A tuning file was measured on private buffers, so only `WEFT_ALGORITHM` has the last word.
bool is_worth_mapping(const Decision& decision) {
  const SelectionKey& f = decision.key;
  const std::size_t block = f.kind == Collective::reduce_scatter ? f.bytes / f.ranks : f.bytes;
  return block >= threshold::mapped_from && f.may_use_bank && f.layout.nodes == 1 &&
         !mapped_algorithms_of(f.kind).empty() && !is_hierarchical(decision.selection.algorithm) &&
         (decision.rule == nullptr || !decision.rule->is_forced());
}

Selection select_mapped(const Call& call, const SelectionKey& f) {
  const std::size_t unit = cutting_unit(threshold::mapped_piece, f.element);
  const std::size_t piece = std::max<std::size_t>(threshold::mapped_piece / unit, 1) * unit;
  return {mapped_name, {.fragment_size = piece * pieces_in_fragment(call, f.ranks)}};
}

Ref<const Schedule> make_mapped_schedule(const Call& call, const TeamInfo& team_info) {
  return make_schedule(call, team_info, select_mapped(call, selection_key_of(call, team_info)));
}

// The hash also keeps most mismatched calls, which are a program's error, out of peers' memory.
std::uint16_t form_of(const Call& call, const SelectionKey& f) {
  std::uint64_t hash = 0;
  for (const std::uint64_t fact : {static_cast<std::size_t>(f.kind), f.bytes, f.element,
                                   static_cast<std::size_t>(call.root)}) {
    hash = (hash + fact + 1) * 0x9e3779b97f4a7c15;
  }
  const bool in_place = call.in_place && has_other_plan_in_place(call.kind);
  return static_cast<std::uint16_t>(hash >> 50 << 2 | (in_place ? 2U : 1U));
}

}  // namespace weft::impl
