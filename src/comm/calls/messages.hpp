// Point-to-point messages. Each call checks its rank and tag, and takes `no_rank` as a peer.
// A request keeps the layout of its view alive. A receive that is too short fills its buffer and
// its status, and then fails with `Errc::truncated`.
#pragma once

#include <optional>

#include "comm/calls/requests.hpp"
#include "data/view.hpp"
#include "p2p/send_mode.hpp"

namespace weft::impl {

void send(Communicator& communicator, const View& data, Rank destination, Tag tag,
          SendMode mode = SendMode::standard);
/// Null if the message has gone already, as short ones usually have.
[[nodiscard]] Request* start_send(Communicator& communicator, const View& data, Rank destination,
                                  Tag tag, SendMode mode = SendMode::standard);
/// As `start_send`, for a caller that stays in the library until it has ended.
[[nodiscard]] Request* begin_send(Communicator& communicator, const View& data, Rank destination,
                                  Tag tag);
[[nodiscard]] Request* persistent_send(Communicator& communicator, const View& data,
                                       Rank destination, Tag tag,
                                       SendMode mode = SendMode::standard);

void receive(Communicator& communicator, const View& data, Rank source, Tag tag, Status& status);
[[nodiscard]] Request* start_receive(Communicator& communicator, const View& data, Rank source,
                                     Tag tag);
/// As `start_receive`, for a caller that stays in the library until it has ended.
[[nodiscard]] Request* begin_receive(Communicator& communicator, const View& data, Rank source,
                                     Tag tag);
[[nodiscard]] Request* persistent_receive(Communicator& communicator, const View& data, Rank source,
                                          Tag tag);

/// A send and a receive that run at the same time.
struct Exchange {
  View outgoing;
  Rank destination;
  Tag send_tag;
  View incoming;
  Rank source;
  Tag receive_tag;
  /// `incoming` overlaps `outgoing`, which is therefore sent from a copy.
  bool replaces = false;
};

void exchange(Communicator& communicator, const Exchange& both, Status& status);
/// The request's status is that of the receive.
[[nodiscard]] Request* start_exchange(Communicator& communicator, const Exchange& both);

/// The message that a receive would match now.
std::optional<Status> try_probe(Communicator& communicator, Rank source, Tag tag);
Status probe(Communicator& communicator, Rank source, Tag tag);

/// As probing, and takes the message out of matching: only `receive_claimed` can receive it.
/// `try_claim` gives null if there is none.
[[nodiscard]] Request* try_claim(Communicator& communicator, Rank source, Tag tag, Status& status);
[[nodiscard]] Request& claim(Communicator& communicator, Rank source, Tag tag, Status& status);
bool is_claim(const Request& request);
/// Turns a claim into an active receive.
void receive_claimed(Request& claimed, const View& data);

}  // namespace weft::impl
