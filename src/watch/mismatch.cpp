#include "watch/mismatch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "watch/ledger.hpp"
#include "watch/table.hpp"

namespace weft::impl::watch {
namespace {

struct Member {
  /// Null if that collective has not been called yet, or is no longer recorded.
  [[nodiscard]] const Stretch* stretch_at(std::uint64_t number) const {
    const auto found = std::ranges::lower_bound(ledger->stretches, number, {}, &Stretch::last);
    return found != ledger->stretches.end() && found->first <= number ? &*found : nullptr;
  }

  int rank = 0;
  const LedgerCopy* ledger = nullptr;
};

/// Ranks by what they have in common, the smallest party first.
using Parties = std::vector<std::vector<int>>;

template <class Trait>
Parties divide_at(std::span<const Member> members, std::uint64_t number, const Trait& trait_of) {
  std::map<std::uint64_t, std::vector<int>> by_trait;
  for (const Member& member : members) {
    if (const Stretch* const stretch = member.stretch_at(number)) {
      by_trait[trait_of(*stretch)].push_back(member.rank);
    }
  }
  Parties parties;
  for (auto& [trait, ranks] : by_trait) parties.push_back(std::move(ranks));
  // Of equal ones, rank 0's is taken to be right.
  std::ranges::sort(parties, {},
                    [](const auto& ranks) { return std::pair{ranks.size(), -ranks[0]}; });
  return parties;
}

std::vector<std::string> cells_of(const Member& member, std::uint64_t number) {
  if (const Stretch* const stretch = member.stretch_at(number)) {
    return {stretch->call, stretch->site.empty() ? "" : "from " + stretch->site};
  }
  return {member.ledger->count < number ? "not there yet" : "long past it"};
}

Report describe_parties(std::string headline, std::span<const Member> members, std::uint64_t number,
                        const Parties& parties, bool are_calls_equal) {
  Report report{{std::move(headline)}};
  for (const std::vector<int>& party : parties) {
    report.ranks.insert(report.ranks.end(), party.begin(), party.end());
  }
  RankTable table;
  for (const std::vector<int>& party : std::views::reverse(parties)) {
    for (const int rank : party) {
      std::vector cells =
          cells_of(*std::ranges::lower_bound(members, rank, {}, &Member::rank), number);
      if (are_calls_equal)
        cells.push_back(fmt::format("after the same calls as rank {}", party[0]));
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

std::optional<Report> find_mismatch(const Survey& survey, LedgerKey ledger) {
  std::vector<Member> members;
  // Two ledgers first differ where a stretch of one of them begins.
  std::set<std::uint64_t> numbers;
  for (const Statement& statement : survey.statements) {
    const LedgerCopy* const copy = ledger_in(statement, ledger);
    if (copy == nullptr) continue;
    members.push_back({statement.rank, copy});
    for (const Stretch& stretch : copy->stretches) numbers.insert(stretch.first);
  }
  for (const std::uint64_t number : numbers) {
    const std::string& name = members.front().ledger->name;
    const Parties by_past = divide_at(members, number, [&](const Stretch& stretch) {
      return stretch.hash_before + hash_of(stretch.digest, stretch.first, number - 1);
    });
    if (by_past.size() > 1) {
      return describe_parties(
          fmt::format("a collective before number {} on {} did not match, and is no longer "
                      "recorded; number {} is",
                      number, name, number),
          members, number, by_past, true);
    }
    const Parties by_call = divide_at(members, number, std::mem_fn(&Stretch::digest));
    if (by_call.size() > 1) {
      return describe_parties(fmt::format("collective {} on {} does not match", number, name),
                              members, number, by_call, false);
    }
  }
  return std::nullopt;
}

std::vector<LedgerKey> find_unbalanced(const Survey& audit) {
  std::map<LedgerKey, std::pair<std::uint64_t, std::uint64_t>> first_seen;
  std::set<LedgerKey> unbalanced;
  for (const Statement& statement : audit.statements) {
    for (const LedgerCopy& ledger : statement.ledgers) {
      const std::pair end{ledger.count, ledger.hash};
      if (first_seen.try_emplace(ledger.key, end).first->second != end)
        unbalanced.insert(ledger.key);
    }
  }
  return {unbalanced.begin(), unbalanced.end()};
}

}  // namespace weft::impl::watch
