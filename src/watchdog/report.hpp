// The text of the watchdog's reports: calls and ranks, who waits for whom, and where the others
// are.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "watchdog/sites.hpp"
#include "watchdog/summary.hpp"

namespace weft::impl::watchdog {

/// A call of the C++ API gets its namespace. Takes null too.
std::string call_name(const char* name);

/// As "MPI_Recv from" and the site, or the call alone if that is empty.
std::string call_from(const std::string& call, const std::string& site);

/// The lines of a report that say the same of several ranks.
class RankTable {
 public:
  /// Ranks with equal cells share a row.
  void add(const RankSet& ranks, std::vector<std::string> cells);
  void count_left_out(int ranks) { left_out_ += ranks; }
  /// Indented and aligned. Rows past the first few dozen are only counted.
  void append_to(std::vector<std::string>& lines) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    RankSet ranks;
  };

  std::vector<Row> rows_;
  int left_out_ = 0;
};

/// What one rank is doing, in a line for each of its waits.
std::vector<std::string> describe_activity(const RankState& state);
/// The ranks that did not answer, and those that have not arrived at a collective.
std::vector<std::string> describe_absences(const Snapshot& snapshot);
/// The ranks' activities and absences, followed by the last calls of a notable few.
Report describe_stall(std::string headline, const Snapshot& snapshot,
                      std::span<const RankState> notable);
/// As "MPI_Send, MPI_Test x 1000".
std::string describe_last_calls(const RankState& state, std::size_t most);
/// As "2 min".
std::string describe_duration(double seconds);

}  // namespace weft::impl::watchdog
