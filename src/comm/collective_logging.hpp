// Enters a communicator's collectives in its log, so that mismatched ones are found.
#pragma once

#include <string>

#include "comm/collective_state.hpp"
#include "comm/communicator.hpp"
#include "trace/call_history.hpp"

namespace weft::impl {

/// The call of either API that this thread is in. A copy would be one wide load of two fresh
/// stores, which waits until all earlier stores are done, also those to lines that peers poll.
[[gnu::always_inline]] inline const CallSite& current_call() {
  static constexpr CallSite none;
  const CallSite* const call = CallHistory::own().current.get();
  return call != nullptr ? *call : none;
}

/// Every collective is entered once, after its own checks and before it sends anything.
[[gnu::always_inline]] inline SignatureHash enter_in_log(CollectiveState& collective_state,
                                                         const watchdog::Signature& signature) {
  if (collective_state.log == nullptr) return 0;
  return collective_state.log->enter(signature, current_call()) & collective_state.hash_mask;
}

/// `serial` is the same on all ranks, and tells the communicator from earlier ones that had its id.
void open_log(Communicator& communicator, std::uint64_t serial, const CallSite& maker);
void close_log(Communicator& communicator);
/// Sets the name that reports use.
void name_communicator(Communicator& communicator, std::string name);

}  // namespace weft::impl
