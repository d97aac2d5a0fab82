// Point-to-point messages. Each call checks its rank and tag, and takes `no_rank` as a peer.
// A request keeps the layout of its view alive. A receive that is too short fills its buffer and
// its status, and then fails with `Errc::truncated`.
#pragma once

#include <optional>

#include "comm/calls/addressing.hpp"
#include "comm/calls/requests.hpp"
#include "data/view.hpp"
#include "p2p/send_mode.hpp"
#include "progress/start_policy.hpp"
#include "trace/call_history.hpp"

namespace weft::impl {

/// The long path of a send: an active request.
Request& send_by_request(Communicator& communicator, const View& data, const Destination& to,
                         SendMode mode, Caller caller);

/// Null if the message has gone already, as short ones usually have.
[[nodiscard, gnu::always_inline]] inline Request* start_send(Communicator& communicator,
                                                             const View& data, Rank destination,
                                                             Tag tag,
                                                             SendMode mode = SendMode::standard,
                                                             Caller caller = Caller::may_leave) {
  const Destination to = address_send(communicator, destination, tag);
  if (communicator.failure.is_revoked()) [[unlikely]] {
    return &failed_request(communicator, Request::Kind::send);
  }
  if (to.process < 0) return nullptr;
  count_operation(data.size);
  if (is_observing()) [[unlikely]] {
    note_transfer(destination, data.size);
  }
  Context& context = communicator.context();
  const auto entered = context.enter();
  if (mode == SendMode::standard && context.p2p().try_send(to.process, to.envelope, data)) {
    return nullptr;
  }
  // Copies, so that the short path keeps these in registers.
  return &send_by_request(communicator, View{data}, Destination{to}, mode, caller);
}
/// As `start_send`, for a caller that stays in the library until it has ended.
[[nodiscard]] inline Request* begin_send(Communicator& communicator, const View& data,
                                         Rank destination, Tag tag) {
  return start_send(communicator, data, destination, tag, SendMode::standard, Caller::waits);
}
[[gnu::always_inline]] inline void send(Communicator& communicator, const View& data,
                                        Rank destination, Tag tag,
                                        SendMode mode = SendMode::standard) {
  Request* const request = start_send(communicator, data, destination, tag, mode, Caller::waits);
  if (request != nullptr) wait_and_finish(*request);
}
[[nodiscard]] Request* persistent_send(Communicator& communicator, const View& data,
                                       Rank destination, Tag tag,
                                       SendMode mode = SendMode::standard);

[[nodiscard, gnu::always_inline]] inline Request* start_receive(Communicator& communicator,
                                                                const View& data, Rank source,
                                                                Tag tag,
                                                                Caller caller = Caller::may_leave) {
  const Envelope key = address_receive(communicator, source, tag);
  if (communicator.failure.is_revoked()) [[unlikely]] {
    return &failed_request(communicator, Request::Kind::receive);
  }
  if (caller == Caller::may_leave && is_observing()) [[unlikely]] {
    note_posted_receive(source, data.size);
  }
  Context& context = communicator.context();
  const auto entered = context.enter();
  Request& request = new_receive(communicator, data, key);
  activate_message(context, request, Request::Kind::receive, caller);
  return &request;
}
/// As `start_receive`, for a caller that stays in the library until it has ended.
[[nodiscard]] Request* begin_receive(Communicator& communicator, const View& data, Rank source,
                                     Tag tag);
/// As `start_receive`, into room that is made once the message's size is known.
[[nodiscard]] Request* start_unsized_receive(Communicator& communicator, RoomMaker& room_maker,
                                             Rank source, Tag tag);
/// The long path of `receive`, which moves all other work along from the start.
void receive_by_request(Communicator& communicator, const View& data, Rank source, Tag tag,
                        Status& status);
[[gnu::always_inline]] inline void receive(Communicator& communicator, const View& data,
                                           Rank source, Tag tag, Status& status) {
  const Envelope key = address_receive(communicator, source, tag);
  if (!is_peer(communicator, source) ||
      !communicator.context().try_receive(communicator.failure, communicator.peers()[source], key,
                                          data, status)) {
    receive_by_request(communicator, View{data}, source, tag, status);
  } else if (is_observing()) [[unlikely]] {
    note_received(status.source, status.bytes);
  }
}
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
