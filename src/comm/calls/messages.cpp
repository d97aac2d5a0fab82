#include "comm/calls/messages.hpp"

#include "comm/calls/addressing.hpp"

namespace weft::impl {
namespace {

Request* as_persistent(Request& request) {
  request.is_persistent = true;
  request.status = {};
  return &request;
}

}  // namespace

Request& send_by_request(Communicator& communicator, const View& data, const Destination& to,
                         SendMode mode, Caller caller) {
  Request& request = new_send(communicator, data, to, mode);
  activate_message(communicator.context(), request, Request::Kind::send, caller);
  return request;
}

Request* persistent_send(Communicator& communicator, const View& data, Rank destination, Tag tag,
                         SendMode mode) {
  const Destination to = address_send(communicator, destination, tag);
  const auto entered = communicator.context().enter();
  return as_persistent(new_send(communicator, data, to, mode));
}

Request* begin_receive(Communicator& communicator, const View& data, Rank source, Tag tag) {
  return start_receive(communicator, data, source, tag, Caller::waits);
}

Request* start_unsized_receive(Communicator& communicator, RoomMaker& room_maker, Rank source,
                               Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  if (communicator.failure.is_revoked())
    return &failed_request(communicator, Request::Kind::receive);
  if (is_observing()) note_posted_receive(source, 0);
  Context& context = communicator.context();
  const auto entered = context.enter();
  Request& request = new_receive(communicator, {}, key);
  request.layout = &predefined(Element::byte);
  request.room_maker = &room_maker;
  activate(context, request);
  leave_to_engine(context, request);  // the message may be long
  return &request;
}

void receive_by_request(Communicator& communicator, const View& data, Rank source, Tag tag,
                        Status& status) {
  Request& request = *start_receive(communicator, data, source, tag, Caller::waits);
  wait(request);
  finish(request, status);
}

Request* persistent_receive(Communicator& communicator, const View& data, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  const auto entered = communicator.context().enter();
  return as_persistent(new_receive(communicator, data, key));
}

}  // namespace weft::impl
