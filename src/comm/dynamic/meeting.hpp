// How two groups become an intercommunicator, whatever joins their leaders: a communicator, a port,
// or the port of a spawn. Groups that are not all of one job first exchange business cards.
#pragma once

#include <functional>
#include <string>

#include "comm/communicator.hpp"

namespace weft::impl {

/// Gives the other leader these bytes, and returns those that it has given.
using Swap = std::function<std::string(const std::string&)>;

/// Collective over both groups. Only `leader` calls `swap`, and all its group gets what that
/// throws.
CommunicatorPtr meet(Communicator& local, Rank leader, const Swap& swap);

/// Collective. Returns once this rank's requests on the communicator have ended, and all its ranks
/// have come. From then on none of them needs another for its sake.
void disconnect(Communicator& communicator);

}  // namespace weft::impl
