// Where a communicator's ranks lie, and the bank that those of one node share.
#pragma once

#include "core/venue.hpp"

namespace weft::impl {

/// Without sockets, which are known only once the ranks have met.
Placement place_on_nodes(const Group& ranks);
/// Adds the sockets of this rank's node. All ranks of the venue must have joined the job.
void add_sockets(Venue& venue);

/// Those of the venue's ranks that are on this node, in rank order.
Group neighbours_in(const Venue& venue);

/// Whether this rank would have the venue's ranks share banks, one on each node.
bool wants_bank(const Venue& venue);
/// The first rank of each node reserves its bank. The others get 0.
FileOffset reserve_bank(const Venue& venue);
void open_bank(Venue& venue, FileOffset offset);

}  // namespace weft::impl
