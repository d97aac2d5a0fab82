// What a thread that has waited for a while is waiting for. No context may be held.
#pragma once

#include "base/long_wait.hpp"
#include "coll/wait_reason.hpp"
#include "comm/communicator.hpp"

namespace weft::impl {

struct Request;

[[gnu::cold]] WaitDescription awaiting(const Request& request);
[[gnu::cold]] WaitDescription awaiting_message(const Communicator& communicator,
                                               const Envelope& key);
[[gnu::cold]]  /// For a wait that any of the communicator's ranks may end.
WaitDescription
awaiting_members(const Communicator& communicator, const std::string& what);
WaitDescription awaiting_collective(const Communicator& communicator,
                                    const WaitReason& wait_reason);

}  // namespace weft::impl
