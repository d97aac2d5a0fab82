// Finds ranks that can never go on. It never names one that could.
#pragma once

#include "watch/statement.hpp"

namespace weft::impl::watch {

/// The ranks that were helpless in both surveys with nothing happening in between, whose helpers
/// are all among them, and between which no packet is on its way. Empty if all are only leaving.
std::vector<int> find_deadlock(const Survey& earlier, const Survey& later);

/// The ranks that should raise their senders' credit: they hold up a send, and are in a deadlock
/// unless a thread that is not waiting ends it.
std::vector<int> find_credit_shortage(const Survey& earlier, const Survey& later);

}  // namespace weft::impl::watch
