#include "watchdog/mismatch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "watchdog/collective_log.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

/// Null if that collective has not been called yet, or is no longer recorded.
const Stretch* stretch_at(const LogGroup& group, std::uint64_t number) {
  const std::vector<Stretch>& stretches = group.log.stretches;
  const auto found = std::ranges::lower_bound(stretches, number, {}, &Stretch::last);
  return found != stretches.end() && found->first <= number ? &*found : nullptr;
}

/// Groups that have something in common.
struct Party {
  std::vector<const LogGroup*> groups;
  RankSet ranks;
};

/// The smallest party comes first.
template <class Trait>
std::vector<Party> divide_at(std::span<const LogGroup> groups, std::uint64_t number,
                             const Trait& trait_of) {
  std::map<std::uint64_t, Party> by_trait;
  for (const LogGroup& group : groups) {
    if (const Stretch* const stretch = stretch_at(group, number)) {
      Party& party = by_trait[trait_of(*stretch)];
      party.groups.push_back(&group);
      party.ranks.add(group.ranks);
    }
  }
  std::vector<Party> parties;
  parties.reserve(by_trait.size());
  for (auto& [trait, party] : by_trait) parties.push_back(std::move(party));
  // Among parties of equal size, the one with the lowest rank is taken to be right.
  std::ranges::sort(parties, {}, [](const Party& party) {
    return std::pair{party.ranks.count, -party.ranks.first()};
  });
  return parties;
}

std::vector<std::string> cells_of(const LogGroup& group, std::uint64_t number) {
  if (const Stretch* const stretch = stretch_at(group, number)) {
    return {stretch->call, stretch->site.empty() ? "" : "from " + stretch->site};
  }
  return {group.log.count < number ? "not there yet" : "long past it"};
}

Report describe_parties(std::string headline, std::span<const LogGroup> groups,
                        std::uint64_t number, const std::vector<Party>& parties,
                        bool are_calls_equal) {
  Report report{{std::move(headline)}};
  for (const Party& party : parties) {
    std::ranges::copy(party.ranks.list(), std::back_inserter(report.ranks));
  }
  RankTable table;
  for (const Party& party : std::views::reverse(parties)) {
    for (const LogGroup* const group : party.groups) {
      std::vector cells = cells_of(*group, number);
      if (are_calls_equal) {
        cells.push_back(fmt::format("after the same calls as rank {}", party.ranks.first()));
      }
      table.add(group->ranks, std::move(cells));
    }
  }
  for (const LogGroup& group : groups) {
    if (stretch_at(group, number) == nullptr) table.add(group.ranks, cells_of(group, number));
  }
  table.append_to(report.lines);
  return report;
}

}  // namespace

std::vector<std::span<const LogGroup>> by_communicator(std::span<const LogGroup> logs) {
  std::vector<std::span<const LogGroup>> all;
  while (!logs.empty()) {
    const auto is_other = [&](const LogGroup& group) { return group.log.key != logs[0].log.key; };
    all.emplace_back(logs.begin(), std::ranges::find_if(logs, is_other));
    logs = logs.subspan(all.back().size());
  }
  return all;
}

bool are_level(std::span<const LogGroup> groups) {
  return std::ranges::all_of(groups, [&](const LogGroup& group) {
    return group.log.count == groups[0].log.count && group.log.hash == groups[0].log.hash;
  });
}

std::vector<LogKey> find_unbalanced(std::span<const LogGroup> logs) {
  std::vector<LogKey> unbalanced;
  for (const std::span<const LogGroup> groups : by_communicator(logs)) {
    if (!are_level(groups)) unbalanced.push_back(groups[0].log.key);
  }
  return unbalanced;
}

std::optional<Report> find_mismatch(std::span<const LogGroup> groups) {
  // Two logs first differ where a stretch of one of them begins.
  std::set<std::uint64_t> numbers;
  for (const LogGroup& group : groups) {
    for (const Stretch& stretch : group.log.stretches) numbers.insert(stretch.first);
  }
  for (const std::uint64_t number : numbers) {
    const std::string& name = groups[0].log.name;
    const std::vector by_past = divide_at(groups, number, [&](const Stretch& stretch) {
      return stretch.hash_before + hash_of(stretch.digest, stretch.first, number - 1);
    });
    if (by_past.size() > 1) {
      return describe_parties(
          fmt::format("a collective before number {} on {} did not match, and is no longer "
                      "recorded; number {} is",
                      number, name, number),
          groups, number, by_past, true);
    }
    const std::vector by_call = divide_at(groups, number, std::mem_fn(&Stretch::digest));
    if (by_call.size() > 1) {
      return describe_parties(fmt::format("collective {} on {} does not match", number, name),
                              groups, number, by_call, false);
    }
  }
  return std::nullopt;
}

}  // namespace weft::impl::watchdog
