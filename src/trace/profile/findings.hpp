// What a job's summary says: where the time went, who was late, and what would help.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/profile/summary.hpp"

namespace weft::impl::profile {

struct LateRank {
  int rank = 0;
  /// How much longer another rank has waited for it than it has waited there itself.
  Instant late_by = 0;
  /// The call in which the others have waited.
  std::string call;
  std::string place;
};

/// Times are summed over the ranks.
struct Findings {
  /// `why_early` is empty for a job that has run to its end.
  Findings(Summary whole, int job_size, std::string why_early);

  /// Of the ranks' running time.
  [[nodiscard]] double share_of(Instant time) const;
  /// The share of the nonblocking work that ran beside the program. Nothing if there was none.
  [[nodiscard]] std::optional<double> hidden_share() const;

  Summary summary;
  int ranks = 0;
  /// Those that have not answered.
  int missing_ranks = 0;
  std::string ended_by;

  Instant run = 0;
  Instant in_calls = 0;
  // The four parts of that.
  Instant late = 0;
  Instant moving = 0;
  Instant polling = 0;
  Instant in_files = 0;

  /// Nonblocking work, beside the program and in its starts, tests and waits.
  Instant hidden = 0;
  Instant exposed = 0;

  /// The sites of each call taken together, the longest first.
  std::vector<Site> calls;
  /// The latest first.
  std::vector<LateRank> late_ranks;
  std::vector<std::string> advice;
};

}  // namespace weft::impl::profile
