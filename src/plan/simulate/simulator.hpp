// Predicts a call's time from the plans that its ranks would run.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/simulate/scenario.hpp"

namespace weft::impl {

inline constexpr int most_simulated_ranks = 250'000;
/// Past this, an algorithm whose steps grow with the rank count gets its closed form.
inline constexpr int linear_plans_simulated_up_to = 1024;

struct Prediction {
  enum class Method : std::uint8_t {
    plans,
    /// There are too many fragments, so the first is run and the rest follow at its pace.
    first_fragment,
    /// The plans are too long even for one fragment.
    closed_form,
  };

  double microseconds;
  Method method;
};

std::optional<double> closed_form(const SimulatedJob& call, const Selection& selection);

/// The selection must be able to serve the call. None if it needs a closed form and has none.
std::optional<Prediction> simulate(const SimulatedJob& call, const Selection& selection);

}  // namespace weft::impl
