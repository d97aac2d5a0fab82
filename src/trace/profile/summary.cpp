#include "trace/profile/summary.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <tuple>

#include "base/join_equal.hpp"

namespace weft::impl::profile {
namespace {

void compact_suspects(std::vector<Suspect>& suspects) {
  join_equal(suspects, &Suspect::rank, [](Suspect& sum, const Suspect& more) {
    sum.awaited = std::max(sum.awaited, more.awaited);
    if (more.waited >= 0) sum.waited = std::max<Instant>(sum.waited, 0) + more.waited;
  });
  if (suspects.size() <= 2 * Summary::most_suspects) return;
  std::ranges::sort(suspects, std::greater{}, &Suspect::awaited);
  std::ranges::sort(
      suspects.begin() + Summary::most_suspects, suspects.end(), {}, [](const Suspect& suspect) {
        return suspect.waited >= 0 ? suspect.waited : std::numeric_limits<Instant>::max();
      });
  suspects.resize(2 * Summary::most_suspects);
}

void compact_ranges(std::vector<RankRange>& ranges) {
  std::ranges::sort(ranges, {}, &RankRange::first);
  std::vector<RankRange> joined;
  for (const RankRange& range : ranges) {
    if (joined.empty() ||
        (range.first > joined.back().last + 1 && joined.size() < Summary::most_ranges)) {
      joined.push_back(range);
    }
    joined.back().last = std::max(joined.back().last, range.last);
  }
  ranges = std::move(joined);
}

void join_sites(std::vector<Site>& sites) {
  const auto key = [](const Site& site) { return std::tie(site.call, site.place); };
  join_equal(sites, key, [](Site& sum, const Site& more) {
    sum.is_collective |= more.is_collective;
    sum.ranks += more.ranks;
    sum.callers.insert(sum.callers.end(), more.callers.begin(), more.callers.end());
    sum.calls += more.calls;
    sum.bytes += more.bytes;
    sum.time += more.time;
    sum.late += more.late;
    sum.unnamed_wait = std::max(sum.unnamed_wait, more.unnamed_wait);
    sum.suspects.insert(sum.suspects.end(), more.suspects.begin(), more.suspects.end());
  });
  std::ranges::stable_sort(sites, std::greater{}, &Site::time);
}

}  // namespace

Band Summary::band_of(int rank, int job_size) {
  const int width = (job_size - 1) / most_bands + 1;
  const int first = rank / width * width;
  return {.first = first, .last = first + std::min(width, job_size - first) - 1};
}

void Summary::merge(Summary other) {
  longest_run = std::max(longest_run, other.longest_run);
  is_oversubscribed |= other.is_oversubscribed;
  lacks_shared_heap |= other.lacks_shared_heap;
  for (const CounterRow& row : counter_rows) counters[row.total] += other.counters[row.total];
  std::ranges::move(other.bands, std::back_inserter(bands));
  std::ranges::move(other.sites, std::back_inserter(sites));
  compact();
}

void Summary::compact() {
  join_equal(bands, &Band::first, [](Band& sum, const Band& more) {
    sum.ranks += more.ranks;
    sum.run += more.run;
    sum.in_calls += more.in_calls;
    sum.late += more.late;
  });
  join_sites(sites);
  if (sites.size() > most_sites) {
    for (std::size_t index = most_sites; index < sites.size(); ++index) sites[index].place.clear();
    join_sites(sites);
  }
  for (Site& site : sites) {
    compact_ranges(site.callers);
    compact_suspects(site.suspects);
  }
}

}  // namespace weft::impl::profile
