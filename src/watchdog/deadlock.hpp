// Finds ranks that can never go on. It never names a rank that could.
#pragma once

#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

/// The ranks that only a peer could unblock in both snapshots, with no progress in between, that
/// wait only for each other, and with no packet in flight between them. Empty if all are leaving.
std::vector<int> find_deadlock(const Snapshot& earlier, const Snapshot& later);

/// The ranks that should raise their senders' credit: they hold up a send, and are in a deadlock
/// unless a thread that is not waiting ends it.
std::vector<int> find_credit_shortage(const Snapshot& earlier, const Snapshot& later);

}  // namespace weft::impl::watchdog
