#include "watchdog/deadlock.hpp"

#include <algorithm>
#include <map>

namespace weft::impl::watchdog {
namespace {

using Suspects = std::map<int, const RankState*>;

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
  const auto is_no_help = [&](int peer) {
    return suspects.contains(peer) || std::ranges::binary_search(snapshot.departed, peer);
  };
  return std::ranges::any_of(state.waits, [&](const Wait& wait) {
    if (wait.is_on_anyone) return std::ssize(suspects) < snapshot.count_live();
    return !std::ranges::all_of(wait.waits_for, is_no_help);
  });
}

/// `is_passive` says which ranks are taken to do nothing by themselves.
Suspects find_stuck(std::span<const RankState> states, const Snapshot& snapshot,
                    bool RankState::* is_passive) {
  Suspects suspects;
  for (const RankState& state : states) {
    if (state.has_stood_still && state.*is_passive) suspects.emplace(state.rank, &state);
  }
  clear_those_with_packets(suspects);
  while (std::erase_if(suspects, [&](const auto& suspect) {
           return may_be_helped(*suspect.second, suspects, snapshot);
         }) != 0) {
  }
  const bool are_all_leaving =
      std::ranges::all_of(suspects, [](const auto& suspect) { return suspect.second->is_leaving; });
  return are_all_leaving ? Suspects{} : suspects;
}

}  // namespace

Impasse find_impasse(std::span<const RankState> suspects, const Snapshot& snapshot) {
  Impasse impasse;
  for (const auto& [rank, state] : find_stuck(suspects, snapshot, &RankState::is_helpless)) {
    impasse.deadlocked.add(RankSet::of(rank));
  }
  for (const auto& [rank, state] : find_stuck(suspects, snapshot, &RankState::is_quiet)) {
    if (state->can_raise_credit) impasse.creditors.add(RankSet::of(rank));
  }
  return impasse;
}

// A rank that waits for a lost one may not have heard of the loss yet.
Impasse find_impasse_of_all(const Snapshot& snapshot) {
  const Summary& all = snapshot.summary;
  const int live = snapshot.count_live();
  if (all.stuck.count != live || all.packets_in_flight != 0 || all.leaving == live ||
      !snapshot.lost.empty()) {
    return {};
  }
  return {all.helpless == live ? all.stuck : RankSet{}, all.can_raise_credit};
}

}  // namespace weft::impl::watchdog
