#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace weft::impl::watchdog {

/// Ranks, in bounded space: the lowest as ranges, and any others only in the count.
struct RankSet {
  static constexpr std::size_t most_ranges = 256;

  static RankSet of(int rank) { return {{{rank, rank}}, 1}; }
  /// The ranks must be distinct.
  static RankSet of(std::span<const int> ranks);

  /// The two must have no rank in common.
  void add(const RankSet& other);

  [[nodiscard]] bool empty() const { return count == 0; }
  [[nodiscard]] int first() const { return ranges.front().first; }
  /// Whether the rank is among those that are listed.
  [[nodiscard]] bool lists(int rank) const;
  /// The lowest of those.
  [[nodiscard]] std::vector<int> list(std::size_t most = most_ranges) const;

  /// First and last, ascending.
  std::vector<std::pair<int, int>> ranges;
  int count = 0;
};

/// As "rank 2" or "ranks 0-1,3". A long list is cut, and says how long it is.
std::string name_ranks(const RankSet& ranks);

}  // namespace weft::impl::watchdog
