// Algorithms that follow the machine. Each runs other algorithms in stages, on the ranks of a
// socket or a node, or on one rank from each node, and each stage is selected as a call is. A
// fragment passes through all stages, so those of several fragments overlap.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "plan/ir/arguments.hpp"
#include "plan/select/cost_model.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {

/// Up to a leader on each node, across the leaders, and down again.
inline constexpr std::string_view by_leaders = "hierarchical";
/// An allreduce in which each rank of a node leads for one share of the vector.
inline constexpr std::string_view by_shares = "hierarchical_shares";

constexpr bool is_hierarchical(std::string_view name) { return name.starts_with(by_leaders); }

/// These have no `write`; `plan_by_levels` stands for it.
std::span<const Algorithm> hierarchies_of(Collective kind);
/// Searches the catalog and the hierarchies. Fails, with the valid names, if there is none.
const Algorithm& find_any_algorithm(Collective kind, std::string_view name);

std::string_view why_not_by_levels(const Algorithm& algorithm, const SelectionKey& key);
/// Each stage has one of a slot's counters, and the use of a slot's data only while it lasts.
bool fits_in_stage(const Algorithm& algorithm);

/// For a fragment of `length` bytes. Adds the decision for each of this rank's stages to `trace`,
/// unless that is null.
Plan plan_by_levels(const SelectionKey& key, const Selection& selection, const Arguments& arguments,
                    std::size_t length, SelectionTrace* trace);

/// The size of the largest team, of the call or a stage, in which some plan has a step per rank. 0
/// where all plans grow more slowly than the rank count. It builds no plan, and serves flat
/// algorithms too.
int linear_extent(const SelectionKey& key, const Selection& selection);

/// On the widest node, as if it had one socket.
Cost cost_by_levels(const SelectionKey& key, const Selection& selection);

}  // namespace weft::impl
