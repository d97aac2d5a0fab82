#include "watchdog/mismatch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "watchdog/collective_log.hpp"
#include "watchdog/table.hpp"

namespace weft::impl::watchdog {
namespace {

struct Member {
  /// Null if that collective has not been called yet, or is no longer recorded.
  [[nodiscard]] const Stretch* stretch_at(std::uint64_t number) const {
    const auto found = std::ranges::lower_bound(log->stretches, number, {}, &Stretch::last);
    return found != log->stretches.end() && found->first <= number ? &*found : nullptr;
  }

  int rank = 0;
  const CollectiveLogCopy* log = nullptr;
};

/// Ranks grouped by what they have in common, the smallest group first.
using Groups = std::vector<std::vector<int>>;

template <class Trait>
Groups divide_at(std::span<const Member> members, std::uint64_t number, const Trait& trait_of) {
  std::map<std::uint64_t, std::vector<int>> by_trait;
  for (const Member& member : members) {
    if (const Stretch* const stretch = member.stretch_at(number)) {
      by_trait[trait_of(*stretch)].push_back(member.rank);
    }
  }
  Groups groups;
  for (auto& [trait, ranks] : by_trait) groups.push_back(std::move(ranks));
  // Among groups of equal size, the one with the lowest rank is taken to be right.
  std::ranges::sort(groups, {},
                    [](const auto& ranks) { return std::pair{ranks.size(), -ranks[0]}; });
  return groups;
}

std::vector<std::string> cells_of(const Member& member, std::uint64_t number) {
  if (const Stretch* const stretch = member.stretch_at(number)) {
    return {stretch->call, stretch->site.empty() ? "" : "from " + stretch->site};
  }
  return {member.log->count < number ? "not there yet" : "long past it"};
}

Report describe_parties(std::string headline, std::span<const Member> members, std::uint64_t number,
                        const Groups& groups, bool are_calls_equal) {
  Report report{{std::move(headline)}};
  for (const std::vector<int>& group : groups) {
    report.ranks.insert(report.ranks.end(), group.begin(), group.end());
  }
  RankTable table;
  for (const std::vector<int>& group : std::views::reverse(groups)) {
    for (const int rank : group) {
      std::vector cells =
          cells_of(*std::ranges::lower_bound(members, rank, {}, &Member::rank), number);
      if (are_calls_equal)
        cells.push_back(fmt::format("after the same calls as rank {}", group[0]));
      table.add(rank, std::move(cells));
    }
  }
  for (const Member& member : members) {
    if (member.stretch_at(number) == nullptr) table.add(member.rank, cells_of(member, number));
  }
  table.append_to(report.lines);
  return report;
}

}  // namespace

std::optional<Report> find_mismatch(const Snapshot& snapshot, LogKey log) {
  std::vector<Member> members;
  // Two logs first differ where a stretch of one of them begins.
  std::set<std::uint64_t> numbers;
  for (const RankState& state : snapshot.states) {
    const CollectiveLogCopy* const copy = log_in(state, log);
    if (copy == nullptr) continue;
    members.push_back({state.rank, copy});
    for (const Stretch& stretch : copy->stretches) numbers.insert(stretch.first);
  }
  for (const std::uint64_t number : numbers) {
    const std::string& name = members.front().log->name;
    const Groups by_past = divide_at(members, number, [&](const Stretch& stretch) {
      return stretch.hash_before + hash_of(stretch.digest, stretch.first, number - 1);
    });
    if (by_past.size() > 1) {
      return describe_parties(
          fmt::format("a collective before number {} on {} did not match, and is no longer "
                      "recorded; number {} is",
                      number, name, number),
          members, number, by_past, true);
    }
    const Groups by_call = divide_at(members, number, std::mem_fn(&Stretch::digest));
    if (by_call.size() > 1) {
      return describe_parties(fmt::format("collective {} on {} does not match", number, name),
                              members, number, by_call, false);
    }
  }
  return std::nullopt;
}

std::vector<LogKey> find_unbalanced(const Snapshot& audit) {
  std::map<LogKey, std::pair<std::uint64_t, std::uint64_t>> first_seen;
  std::set<LogKey> unbalanced;
  for (const RankState& state : audit.states) {
    for (const CollectiveLogCopy& log : state.logs) {
      const std::pair end{log.count, log.hash};
      if (first_seen.try_emplace(log.key, end).first->second != end) unbalanced.insert(log.key);
    }
  }
  return {unbalanced.begin(), unbalanced.end()};
}

}  // namespace weft::impl::watchdog
