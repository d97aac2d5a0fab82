#pragma once

#include "plan/ir/placement.hpp"
#include "plan/select/cost_model.hpp"
#include "plan/simulate/step_graph.hpp"

namespace weft::impl {

/// Runs a connected graph in simulated time, which uses it up. All ranks start at once. Each has a
/// processor, and each node one link to the network and one from it, which serve steps in the order
/// that they become ready.
Cost play(StepGraph& graph, const Placement& placement, const Model& model);

}  // namespace weft::impl
