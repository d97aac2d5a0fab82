#include "watchdog/deadlock.hpp"

#include <algorithm>
#include <map>

namespace weft::impl::watchdog {
namespace {

// Two reports of a wait after the earlier snapshot prove that a whole poll began after it.
constexpr std::uint64_t reports_between = 2;

using Suspects = std::map<int, const RankState*>;

bool has_stood_still(const RankState& before, const RankState& after) {
  const auto goes_on = [](const Wait& earlier, const Wait& later) {
    return earlier.id == later.id && later.reports >= earlier.reports + reports_between;
  };
  return before.moves == after.moves && before.packets == after.packets &&
         std::ranges::equal(before.waits, after.waits, goes_on);
}

/// Summed over all contexts.
PacketCount packets_with(const RankState& state, int peer) {
  const auto found = std::ranges::lower_bound(state.packets, peer, {}, &PacketCount::peer);
  return found != state.packets.end() && found->peer == peer ? *found : PacketCount{peer};
}

/// Removes the sender and the receiver of each packet that is still in flight.
void clear_those_with_packets(Suspects& suspects) {
  std::vector<int> cleared;
  for (const auto& [rank, state] : suspects) {
    for (const PacketCount& count : state->packets) {
      const auto peer = suspects.find(count.peer);
      if (peer == suspects.end() || packets_with(*peer->second, rank).received == count.sent)
        continue;
      cleared.insert(cleared.end(), {rank, count.peer});
    }
  }
  for (const int rank : cleared) suspects.erase(rank);
}

bool may_be_helped(const RankState& state, const Suspects& suspects, const Snapshot& snapshot) {
  const auto is_no_help = [&](int helper) {
    return suspects.contains(helper) || std::ranges::binary_search(snapshot.departed, helper);
  };
  const auto ranks = snapshot.ranks - std::ssize(snapshot.lost) - std::ssize(snapshot.departed);
  return std::ranges::any_of(state.waits, [&](const Wait& wait) {
    if (wait.is_on_anyone) return std::ssize(suspects) < ranks;
    return !std::ranges::all_of(wait.waits_for, is_no_help);
  });
}

/// `is_passive` says which ranks are taken to do nothing by themselves.
Suspects find_stuck(const Snapshot& earlier, const Snapshot& later, bool RankState::* is_passive) {
  Suspects suspects;
  for (const RankState& after : later.states) {
    const auto before = std::ranges::lower_bound(earlier.states, after.rank, {}, &RankState::rank);
    if (before != earlier.states.end() && before->rank == after.rank && (*before).*is_passive &&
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

std::vector<int> find_deadlock(const Snapshot& earlier, const Snapshot& later) {
  std::vector<int> ranks;
  for (const auto& [rank, state] : find_stuck(earlier, later, &RankState::is_helpless)) {
    ranks.push_back(rank);
  }
  return ranks;
}

std::vector<int> find_credit_shortage(const Snapshot& earlier, const Snapshot& later) {
  std::vector<int> ranks;
  for (const auto& [rank, state] : find_stuck(earlier, later, &RankState::is_quiet)) {
    if (state->can_raise_credit) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace weft::impl::watchdog
