#include "trace/profile/findings.hpp"

#include <algorithm>
#include <functional>

#include "trace/profile/advice.hpp"

namespace weft::impl::profile {
namespace {

constexpr std::size_t most_late_ranks = 8;
// Less is noise: in nanoseconds, of a rank's running time, and of the site's longest wait.
constexpr Instant least_lateness = 1'000'000;
constexpr double least_lateness_of_run = 0.01;
constexpr double least_lateness_of_wait = 0.5;

/// Stands in for what a site's list has dropped.
struct Bounds {
  explicit Bounds(const Site& site) {
    if (site.suspects.size() < 2 * Summary::most_suspects) return;
    std::vector<Suspect> sorted = site.suspects;
    std::ranges::sort(sorted, std::greater{}, &Suspect::awaited);
    awaited = sorted[Summary::most_suspects - 1].awaited;
    for (const Suspect& other : std::span{sorted}.subspan(Summary::most_suspects)) {
      waited = std::max(waited, other.waited);
    }
  }

  Instant awaited = 0;
  Instant waited = 0;
};

// In a tree or a ring most ranks wait for one that is waiting too, so a rank's own wait at the site
// excuses it. In a collective, a wait for nobody in particular is one for every other rank.
void add_late_ranks(const Site& site, Instant least, std::vector<LateRank>& found) {
  const Bounds unlisted{site};
  const Instant for_all = site.is_collective ? site.unnamed_wait : 0;
  Instant longest = for_all;
  for (const Suspect& suspect : site.suspects) longest = std::max(longest, suspect.awaited);
  least =
      std::max(least, static_cast<Instant>(least_lateness_of_wait * static_cast<double>(longest)));
  for (const Suspect& suspect : site.suspects) {
    const bool may_have_called = std::ranges::any_of(site.callers, [&](const RankRange& range) {
      return range.first <= suspect.rank && suspect.rank <= range.last;
    });
    Instant late_by = suspect.awaited;
    if (suspect.waited >= 0) {
      late_by =
          std::max(late_by, site.is_collective ? unlisted.awaited : 0) + for_all - suspect.waited;
    } else if (may_have_called) {
      late_by -= unlisted.waited;
    }
    if (late_by > least) found.push_back({suspect.rank, late_by, site.call, site.place});
  }
}

std::vector<LateRank> find_late_ranks(const Summary& summary) {
  const auto least =
      static_cast<Instant>(least_lateness_of_run * static_cast<double>(summary.longest_run));
  std::vector<LateRank> found;
  for (const Site& site : summary.sites)
    add_late_ranks(site, std::max(least, least_lateness), found);
  std::ranges::stable_sort(found, std::greater{}, &LateRank::late_by);
  const Instant latest = found.empty() ? 0 : found.front().late_by;
  std::erase_if(found, [&](const LateRank& late) { return 10 * late.late_by < latest; });
  if (found.size() > most_late_ranks) found.resize(most_late_ranks);
  return found;
}

std::vector<Site> by_call(const Summary& summary) {
  Summary calls{.sites = summary.sites};
  for (Site& site : calls.sites) site.place.clear();
  calls.compact();
  return std::move(calls.sites);
}

Instant time_in(const Counters& counters, Total total) {
  return static_cast<Instant>(counters[total]);
}

}  // namespace

Findings::Findings(Summary whole, int job_size, std::string why_early)
    : summary{std::move(whole)},
      ranks{job_size},
      missing_ranks{job_size},
      ended_by{std::move(why_early)},
      calls{by_call(summary)},
      late_ranks{find_late_ranks(summary)} {
  for (const Band& band : summary.bands) {
    missing_ranks -= band.ranks;
    run += band.run;
  }
  bool has_started_any = false;
  for (const Site& call : calls) {
    in_calls += call.time;
    if (call.role == CallRole::file) {
      in_files += call.time;  // its waits are mostly for other ranks' reads and writes
      continue;
    }
    const Instant busy = call.time - call.late;
    late += call.late;
    (call.role == CallRole::polls ? polling : moving) += busy;
    if (call.role != CallRole::other) exposed += busy;
    has_started_any |= call.role == CallRole::starts || call.role == CallRole::waits;
  }
  const Counters& counters = summary.counters;
  hidden = time_in(counters, Total::engine_time) +
           std::max<Instant>(0, time_in(counters, Total::io_thread_time) -
                                    time_in(counters, Total::io_wait_time));
  if (!has_started_any && hidden == 0) exposed = 0;
  advice = advise(*this);
}

double Findings::share_of(Instant time) const {
  return run > 0 ? static_cast<double>(time) / static_cast<double>(run) : 0;
}

std::optional<double> Findings::hidden_share() const {
  if (hidden + exposed == 0) return std::nullopt;
  return static_cast<double>(hidden) / static_cast<double>(hidden + exposed);
}

}  // namespace weft::impl::profile
