// The core's part in finding collectives that do not match.
#pragma once

#include <string>

#include "base/journal.hpp"
#include "core/communicator.hpp"
#include "core/venue.hpp"

namespace weft::impl {

/// The call of either API that this thread is in. A copy would be one wide load of two fresh
/// stores, which waits until all earlier stores are done, also those to lines that peers poll.
[[gnu::always_inline]] inline const CallSite& current_call() {
  static constexpr CallSite none;
  const CallSite* const call = Journal::own().current.get();
  return call != nullptr ? *call : none;
}

/// Every collective is entered once, after its own checks and before it sends anything.
[[gnu::always_inline]] inline Seal enter_in_ledger(Venue& venue,
                                                   const watch::Signature& signature) {
  if (venue.ledger == nullptr) return 0;
  return venue.ledger->enter(signature, current_call()) & venue.seal_mask;
}

/// `serial` is the same on all its ranks, and tells it from earlier ones that had its id.
void open_ledger(Communicator& communicator, std::uint64_t serial, const CallSite& maker);
void close_ledger(Communicator& communicator);
/// What reports call it.
void name_communicator(Communicator& communicator, std::string name);

}  // namespace weft::impl
