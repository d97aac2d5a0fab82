#pragma once

#include "comm/communicator.hpp"
#include "plan/select/model.hpp"

namespace weft::cli {

/// Measures between rank 0 and one rank of its node, and one of another. What the job has no pair
/// for keeps its default. All ranks call this, and rank 0 gets the answer.
impl::Model calibrate(impl::Communicator& world);

}  // namespace weft::cli
