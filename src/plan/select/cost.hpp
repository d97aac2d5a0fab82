// What each algorithm costs under the model, in closed form. The simulator checks these against the
// real plans.
#pragma once

#include <optional>

#include "plan/select/cost_model.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {

/// Of the first fragment. None for an algorithm that has no formula.
std::optional<Cost> cost_of(const SelectionKey& key, const Selection& selection);

/// The time of the whole call in microseconds, given what its first fragment costs.
double in_pipeline(const Cost& first, const SelectionKey& key, const Selection& selection);

/// The time of the whole call, in microseconds.
std::optional<double> predict(const SelectionKey& key, const Selection& selection);

}  // namespace weft::impl
