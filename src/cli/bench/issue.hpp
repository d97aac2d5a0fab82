#pragma once

#include <weft/communicator.hpp>

#include "cli/bench/experiment.hpp"
#include "cli/bench/workload.hpp"

namespace weft::cli {

/// Calls the workload's collective through the C++ API. A blocking one gives an empty request.
Request issue(const Communicator& among, Workload& workload, CallForm form);

}  // namespace weft::cli
