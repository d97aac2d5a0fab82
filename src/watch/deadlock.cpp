#include "watch/deadlock.hpp"

#include <algorithm>
#include <map>

namespace weft::impl::watch {
namespace {

// The second report after the earlier survey follows a whole look for work that began after it.
constexpr std::uint64_t reports_between = 2;

using Suspects = std::map<int, const Statement*>;

bool has_stood_still(const Statement& before, const Statement& after) {
  const auto goes_on = [](const Wait& earlier, const Wait& later) {
    return earlier.id == later.id && later.reports >= earlier.reports + reports_between;
  };
  return before.moves == after.moves && before.packets == after.packets &&
         std::ranges::equal(before.waits, after.waits, goes_on);
}

/// Of all contexts.
PacketCount packets_with(const Statement& statement, int peer) {
  const auto found = std::ranges::lower_bound(statement.packets, peer, {}, &PacketCount::peer);
  return found != statement.packets.end() && found->peer == peer ? *found : PacketCount{peer};
}

/// Takes out both ends of each packet that has been sent and has not arrived.
void clear_those_with_packets(Suspects& suspects) {
  std::vector<int> cleared;
  for (const auto& [rank, statement] : suspects) {
    for (const PacketCount& count : statement->packets) {
      const auto peer = suspects.find(count.peer);
      if (peer == suspects.end() || packets_with(*peer->second, rank).received == count.sent)
        continue;
      cleared.insert(cleared.end(), {rank, count.peer});
    }
  }
  for (const int rank : cleared) suspects.erase(rank);
}

bool may_be_helped(const Statement& statement, const Suspects& suspects, const Survey& survey) {
  const auto is_no_help = [&](int helper) {
    return suspects.contains(helper) || std::ranges::binary_search(survey.departed, helper);
  };
  const auto ranks = survey.ranks - std::ssize(survey.lost) - std::ssize(survey.departed);
  return std::ranges::any_of(statement.waits, [&](const Wait& wait) {
    if (wait.is_on_anyone) return std::ssize(suspects) < ranks;
    return !std::ranges::all_of(wait.helpers, is_no_help);
  });
}

/// `is_passive` says which ranks are taken to do nothing by themselves.
Suspects find_stuck(const Survey& earlier, const Survey& later, bool Statement::* is_passive) {
  Suspects suspects;
  for (const Statement& after : later.statements) {
    const auto before =
        std::ranges::lower_bound(earlier.statements, after.rank, {}, &Statement::rank);
    if (before != earlier.statements.end() && before->rank == after.rank && (*before).*is_passive &&
        after.*is_passive && has_stood_still(*before, after)) {
      suspects.emplace(after.rank, &after);
    }
  }
  clear_those_with_packets(suspects);
  while (std::erase_if(suspects, [&](const auto& suspect) {
           return may_be_helped(*suspect.second, suspects, later);
         }) != 0) {
  }
  const bool are_all_leaving =
      std::ranges::all_of(suspects, [](const auto& suspect) { return suspect.second->is_leaving; });
  return are_all_leaving ? Suspects{} : suspects;
}

}  // namespace

std::vector<int> find_deadlock(const Survey& earlier, const Survey& later) {
  std::vector<int> ranks;
  for (const auto& [rank, statement] : find_stuck(earlier, later, &Statement::is_helpless)) {
    ranks.push_back(rank);
  }
  return ranks;
}

std::vector<int> find_credit_shortage(const Survey& earlier, const Survey& later) {
  std::vector<int> ranks;
  for (const auto& [rank, statement] : find_stuck(earlier, later, &Statement::is_quiet)) {
    if (statement->can_raise_credit) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace weft::impl::watch
