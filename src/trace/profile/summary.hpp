// The profile of some of a job's ranks. Summaries merge in any order, and their size is bounded
// whatever that of the job.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/call_role.hpp"
#include "trace/counters.hpp"

namespace weft::impl::profile {

/// One rank's part in the waiting at one site.
struct Suspect {
  int rank = 0;
  /// The most that any one rank has waited for it there.
  Instant awaited = 0;
  /// How long it has waited there itself. Negative if that is not known.
  Instant waited = -1;
};

struct RankRange {
  int first = 0;
  int last = 0;
};

struct Site {
  std::string call;
  /// Empty for the call's sites that are not known or not kept apart.
  std::string place;
  CallRole role{};
  bool is_collective = false;
  /// Ranks that have called from there.
  int ranks = 0;
  /// They are all among these, which in a large job may hold others too.
  std::vector<RankRange> callers;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Instant time = 0;
  Instant late = 0;
  /// The most that any one rank has waited there without knowing for whom.
  Instant unnamed_wait = 0;
  /// In a large job only those most awaited, and those that have waited least.
  std::vector<Suspect> suspects;
};

/// Sums over a run of consecutive ranks.
struct Band {
  int first = 0;
  int last = 0;
  /// Those of them that are summed.
  int ranks = 0;
  Instant run = 0;
  Instant in_calls = 0;
  Instant late = 0;
};

struct Summary {
  static constexpr int most_bands = 64;
  static constexpr std::size_t most_sites = 256;
  static constexpr std::size_t most_ranges = 16;
  /// Of each of the two kinds.
  static constexpr std::size_t most_suspects = 16;

  /// An empty band, of those into which such a job is cut.
  static Band band_of(int rank, int job_size);

  void merge(Summary other);
  /// Joins equal sites, and then drops what is beyond the bounds.
  void compact();

  Instant longest_run = 0;
  /// Each flag is set if it holds for any of the summed ranks.
  bool is_oversubscribed = false;
  bool lacks_shared_heap = false;
  Counters counters;
  std::vector<Band> bands;
  /// The longest first.
  std::vector<Site> sites;
};

// These are in json.cpp.
std::string encode(const Summary& summary);
std::optional<Summary> decode(std::string_view text);

}  // namespace weft::impl::profile
