// What the ranks of `weft tune` measure together.
#pragma once

#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "plan/select/policy.hpp"

namespace weft::cli {

/// Gives every rank the text that rank 0 has.
std::string told_by_first(impl::Communicator& team, std::string text);

/// Measures between rank 0 and one rank of its node, and one of another. What the job has no pair
/// for keeps its default. All ranks call this, and rank 0 gets the answer.
impl::Model calibrate(impl::Communicator& world);

/// Times each collective's algorithms on `team`, with blocks of up to `most_bytes`, and returns
/// rules for the winners at `level`. All its ranks call this with the same policy, which chooses
/// the stages of hierarchies.
std::vector<impl::Rule> measure_algorithms(impl::Communicator& team, impl::Level level,
                                           const impl::Policy& policy, std::size_t most_bytes);

}  // namespace weft::cli
