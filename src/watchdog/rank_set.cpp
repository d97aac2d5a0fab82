#include "watchdog/rank_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace weft::impl::watchdog {

RankSet RankSet::of(std::span<const int> ranks) {
  RankSet each{.count = static_cast<int>(ranks.size())};
  for (const int rank : ranks) each.ranges.emplace_back(rank, rank);
  RankSet all;
  all.add(each);
  return all;
}

void RankSet::add(const RankSet& other) {
  if (other.empty()) return;
  std::vector all = std::exchange(ranges, {});
  all.insert(all.end(), other.ranges.begin(), other.ranges.end());
  std::ranges::sort(all);
  for (const auto& [from, to] : all) {
    if (!ranges.empty() && ranges.back().second + 1 == from) {
      ranges.back().second = to;
    } else if (ranges.size() < most_ranges) {
      ranges.emplace_back(from, to);
    }
  }
  count += other.count;
}

bool RankSet::lists(int rank) const {
  const auto range = std::ranges::lower_bound(ranges, rank, {}, &std::pair<int, int>::second);
  return range != ranges.end() && range->first <= rank;
}

std::vector<int> RankSet::list(std::size_t most) const {
  std::vector<int> ranks;
  for (const auto& [from, to] : ranges) {
    for (int rank = from; rank <= to && ranks.size() < most; ++rank) ranks.push_back(rank);
  }
  return ranks;
}

std::string name_ranks(const RankSet& ranks) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names;
  int named = 0;
  for (const auto& [from, to] : ranks.ranges) {
    if (names.size() == most_named) break;
    names.push_back(from == to ? fmt::format("{}", from) : fmt::format("{}-{}", from, to));
    named += to - from + 1;
  }
  return fmt::format("rank{} {}{}", ranks.count == 1 ? "" : "s", fmt::join(names, ","),
                     named == ranks.count ? "" : fmt::format(",... ({} in all)", ranks.count));
}

}  // namespace weft::impl::watchdog
