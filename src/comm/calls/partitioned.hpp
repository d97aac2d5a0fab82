// A persistent message whose parts become ready one by one, on any threads, and travel at once.
// The two ends pair up by communicator, rank and tag in the order of their making, apart from all
// other messages. They may cut the data into different numbers of partitions.
#pragma once

#include "comm/calls/requests.hpp"
#include "data/view.hpp"

namespace weft::impl {

/// So many equal parts of `all`.
struct Partitions {
  View all;
  std::size_t count = 0;
};

[[nodiscard]] Request* partitioned_send(Communicator& communicator, const Partitions& data,
                                        Rank destination, Tag tag);
[[nodiscard]] Request* partitioned_receive(Communicator& communicator, const Partitions& data,
                                           Rank source, Tag tag);

/// Sends partitions `first` to `last` of an active send. It sends none if any cannot be.
void mark_ready(Request& send, int first, int last);
/// Also true if the receive is not active.
[[nodiscard]] bool has_arrived(Request& receive, int partition);

}  // namespace weft::impl
