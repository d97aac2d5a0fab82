#pragma once

#include <weft/communicator.hpp>

#include <stdexcept>

#include "cli/bench/experiment.hpp"

namespace weft::cli {

/// All ranks throw it together, with the same words.
struct SharedFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Throws `SharedFailure` if the job's ranks or memory do not suffice for all of the experiment.
void require_feasible(const Communicator& world, const Experiment& experiment);

/// Collective. Throws `SharedFailure` if any rank gets a wrong result.
Measurement measure(const Communicator& world, const Experiment& experiment,
                    impl::Collective collective, std::size_t size);

}  // namespace weft::cli
