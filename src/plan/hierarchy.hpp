// Algorithms that follow the machine. Each runs other algorithms in stages, on the ranks of a
// socket, of a node, or of one from each node, and each stage is selected as a call is. A fragment
// passes through all stages, so those of several fragments overlap.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "plan/arguments.hpp"
#include "plan/selection.hpp"
#include "plan/tally.hpp"

namespace weft::impl {

/// Up to a leader on each node, across the leaders, and down again.
inline constexpr std::string_view by_leaders = "hierarchical";
/// An allreduce in which each rank of a node leads for one share of the vector.
inline constexpr std::string_view by_shares = "hierarchical_shares";

constexpr bool is_hierarchical(std::string_view name) { return name.starts_with(by_leaders); }

/// These have no `write`; `plan_by_levels` stands for it.
std::span<const Algorithm> hierarchies_of(Collective kind);
/// Among those of the catalog and these. Fails, with the valid names, if there is none.
const Algorithm& find_any_algorithm(Collective kind, std::string_view name);

std::string_view obstacle_to_levels(const Algorithm& algorithm, const Facts& facts);
/// Each stage has one of a slot's counters, and the use of a slot's data only while it lasts.
bool fits_in_stage(const Algorithm& algorithm);

/// For a fragment of `length` bytes. Adds the decision for each of this rank's stages to `account`,
/// unless that is null.
Plan plan_by_levels(const Facts& facts, const Selection& selection, const Arguments& arguments,
                    std::size_t length, Account* account);

/// The most ranks for each of which some plan has a step, in the call or in a stage of it. 0 where
/// all plans grow more slowly than the rank count. It builds none, and serves flat algorithms too.
int linear_extent(const Facts& facts, const Selection& selection);

/// On the widest node, as if it had one socket.
Cost cost_by_levels(const Facts& facts, const Selection& selection);

}  // namespace weft::impl
