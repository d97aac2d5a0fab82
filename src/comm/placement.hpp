// Where a communicator's ranks lie, and the bank that those of one node share.
#pragma once

#include "comm/collective_state.hpp"

namespace weft::impl {

/// Without sockets, which are known only once the ranks have met.
Placement place_on_nodes(const Group& ranks);
/// Adds the sockets of this rank's node. All ranks of the communicator must have joined the job.
void add_sockets(CollectiveState& collective_state);

/// The communicator's ranks that are on this node, in rank order.
Group neighbours_in(const CollectiveState& collective_state);

/// Whether this rank would have the communicator's ranks share banks, one on each node.
bool wants_bank(const CollectiveState& collective_state);
/// The first rank of each node reserves its bank. The others get 0.
FileOffset reserve_bank(const CollectiveState& collective_state);
void open_bank(CollectiveState& collective_state, FileOffset offset);

}  // namespace weft::impl
