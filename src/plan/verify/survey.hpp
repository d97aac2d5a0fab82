// The calls that `weft verify` proves.
#pragma once

#include <vector>

#include "plan/select/catalog.hpp"
#include "plan/verify/scenario.hpp"

namespace weft::impl {

inline constexpr int least_surveyed_radix = 2;
inline constexpr int greatest_surveyed_radix = 5;
/// On more ranks each root and each radix still comes up, but not in every combination.
inline constexpr int every_combination_up_to = 8;

/// Calls that force `algorithm`: at every root and radix, in place and not, with fewer elements
/// than ranks and in fragments. None if it cannot serve so many ranks. A hierarchy runs on uneven
/// placements, with the algorithms and radices of its stages taking turns.
std::vector<Scenario> calls_forcing(const Algorithm& algorithm, int ranks);

/// Calls that leave the choice to selection, from empty ones to a megabyte, on each medium, on
/// one node and on uneven ones.
std::vector<Scenario> calls_as_selected(Collective kind, int ranks);

/// Those of the calls that a card can run, offloaded. A reduction comes with each kind of atomics.
std::vector<Scenario> offloaded(const std::vector<Scenario>& calls);

}  // namespace weft::impl
