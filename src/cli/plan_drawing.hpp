#pragma once

#include <span>
#include <string_view>

#include "plan/simulate/scenario.hpp"

namespace weft::cli {

/// Prints the first fragment of these ranks in Graphviz's language: a box for each rank, with solid
/// edges for dependencies, and dashed ones for the messages and signals between the boxes.
void draw_plans(const impl::SimulatedJob& call, std::span<const int> ranks, std::string_view title);

}  // namespace weft::cli
