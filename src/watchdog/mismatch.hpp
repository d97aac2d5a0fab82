// Finds the first collective on which the ranks of a communicator disagree.
#pragma once

#include <optional>

#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

/// Nothing if all that the ranks have logged agrees. Ranks that are behind the others do not count.
std::optional<Report> find_mismatch(const Snapshot& snapshot, LogKey log);
/// The collective logs in an audit whose ranks have ended on different counts or hashes.
std::vector<LogKey> find_unbalanced(const Snapshot& audit);

}  // namespace weft::impl::watchdog
