#pragma once

#include <vector>

#include "comm/communicator.hpp"
#include "plan/select/policy.hpp"

namespace weft::cli {

/// Times each collective's algorithms on `team`, with blocks of up to `most_bytes`, and returns
/// rules for the winners at `level`. All its ranks call this with the same policy, which chooses
/// the stages of hierarchies.
std::vector<impl::Rule> race_algorithms(impl::Communicator& team, impl::Level level,
                                        const impl::Policy& policy, std::size_t most_bytes);

}  // namespace weft::cli
