// Timing and agreeing, for ranks that measure together.
#pragma once

#include <functional>
#include <string>

#include "comm/communicator.hpp"

namespace weft::cli {

/// The median time in microseconds of `work` on the slowest rank, over a few batches of repeats.
/// All ranks of `team` call this, and get the same answer. Batches in which other programs took a
/// rank's core do not count. If no others come, the first rank throws `Failure`, and must end the
/// job.
double time_together(impl::Communicator& team, const std::function<void()>& work);

/// Gives every rank the text that rank 0 has.
std::string told_by_first(impl::Communicator& team, std::string text);

}  // namespace weft::cli
