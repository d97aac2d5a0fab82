// Fault tolerance as in ULFM. These calls work on a communicator that has failed.
#pragma once

#include <functional>

#include "comm/construction.hpp"

namespace weft::impl {

/// Local. Each rank's calls on the communicator fail from when it hears of that, but for those
/// here.
void revoke(Communicator& communicator);

/// Its members that are lost, in the order in which that became known here.
Group lost_in(const Communicator& communicator);
/// The lost members that this rank has acknowledged, which are the first few of `lost_in`.
Group acknowledged_in(const Communicator& communicator);
/// Acknowledges the first `count` lost members, or all. Returns how many are now acknowledged.
int acknowledge_losses(Communicator& communicator, int count);

/// All survivors get the bitwise and of their flags, or across an intercommunicator that of the
/// other group's. The request fails for all of them alike if a member is lost whom not all have
/// acknowledged. The flag is set even then.
[[nodiscard]] Request& start_agreement(Communicator& communicator, int& flag);

/// All survivors get a communicator of the same ranks, whoever is lost meanwhile. `deliver` runs
/// before the request completes, on any thread, with no context held.
[[nodiscard]] Request& start_shrink(Communicator& parent,
                                    std::function<void(CommunicatorPtr)> deliver);
/// The same for a caller that needs the object at once.
[[nodiscard]] PendingCommunicator start_shrink(Communicator& parent);
CommunicatorPtr shrink(Communicator& parent);

/// A barrier of the survivors as they leave the job. It keeps no order with other agreements.
[[nodiscard]] Request& begin_last_agreement(Communicator& communicator, std::uint32_t number);

}  // namespace weft::impl
