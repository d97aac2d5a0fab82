// Which of the ranks that have stood still can never go on. It does no I/O.
#pragma once

#include <span>

#include "watchdog/summary.hpp"

namespace weft::impl::watchdog {

/// It never names a rank that could go on, and none if all that are stuck are leaving.
struct Impasse {
  /// Only a peer could unblock these. They wait for each other, with no packet in flight.
  RankSet deadlocked;
  /// These should raise their senders' credit: they hold up a send, and are in a deadlock unless a
  /// thread that is not waiting ends it.
  RankSet creditors;
};

/// Follows who waits for whom among these states.
Impasse find_impasse(std::span<const RankState> suspects, const Snapshot& snapshot);
/// Needs no states, but finds only an impasse of all ranks.
Impasse find_impasse_of_all(const Snapshot& snapshot);

}  // namespace weft::impl::watchdog
