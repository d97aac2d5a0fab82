// Says who waits for whom, and where the others are.
#pragma once

#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

inline bool is_waiting(const RankState& state) {
  return !state.waits.empty() || state.polling_seconds > 0;
}

/// What one rank is doing, in a line for each of its waits.
std::vector<std::string> describe_activity(const RankState& state);
/// The ranks that are still in the job and did not answer.
std::vector<int> list_silent(const Snapshot& snapshot);
/// The ranks that did not answer, and those that have not arrived at a collective.
std::vector<std::string> describe_absences(const Snapshot& snapshot);
/// All ranks' activities and absences, followed by the last calls of a few: `notable`, or else
/// those that the others may be waiting for.
Report describe_stall(std::string headline, const Snapshot& snapshot,
                      std::vector<int> notable = {});
/// As "MPI_Send, MPI_Test x 1000".
std::string describe_last_calls(const RankState& state, std::size_t most);
/// As "2 min".
std::string describe_duration(double seconds);

/// The longest that a rank has waited. Testing in vain counts if no rank does anything else.
double longest_wait(const Snapshot& snapshot);

}  // namespace weft::impl::watchdog
