#include "comm/calls/messages.hpp"

#include "comm/calls/addressing.hpp"

namespace weft::impl {
namespace {

Request* as_persistent(Request& request) {
  request.is_persistent = true;
  request.status = {};
  return &request;
}

template <Caller caller>
[[gnu::always_inline]] inline Request* post_send(Communicator& communicator, const View& data,
                                                 Rank destination, Tag tag, SendMode mode) {
  const Destination to = address_send(communicator, destination, tag);
  if (to.process < 0) return nullptr;
  count_operation(data.size);
  Context& context = communicator.context();
  const auto entered = context.enter();
  if (mode == SendMode::standard && context.p2p().try_send(to.process, to.envelope, data)) {
    return nullptr;
  }
  Request& request = new_send(communicator, data, to, mode);
  activate(context, request, caller);
  return &request;
}

template <Caller caller>
[[gnu::always_inline]] inline Request& post_receive(Communicator& communicator, const View& data,
                                                    Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  Context& context = communicator.context();
  const auto entered = context.enter();
  Request& request = new_receive(communicator, data, key);
  activate(context, request, caller);
  return request;
}

}  // namespace

Request* start_send(Communicator& communicator, const View& data, Rank destination, Tag tag,
                    SendMode mode) {
  return post_send<Caller::may_leave>(communicator, data, destination, tag, mode);
}

Request* begin_send(Communicator& communicator, const View& data, Rank destination, Tag tag) {
  return post_send<Caller::waits>(communicator, data, destination, tag, SendMode::standard);
}

void send(Communicator& communicator, const View& data, Rank destination, Tag tag, SendMode mode) {
  if (Request* const request =
          post_send<Caller::waits>(communicator, data, destination, tag, mode)) {
    wait_and_finish(*request);
  }
}

Request* persistent_send(Communicator& communicator, const View& data, Rank destination, Tag tag,
                         SendMode mode) {
  const Destination to = address_send(communicator, destination, tag);
  const auto entered = communicator.context().enter();
  return as_persistent(new_send(communicator, data, to, mode));
}

Request* start_receive(Communicator& communicator, const View& data, Rank source, Tag tag) {
  return &post_receive<Caller::may_leave>(communicator, data, source, tag);
}

Request* begin_receive(Communicator& communicator, const View& data, Rank source, Tag tag) {
  return &post_receive<Caller::waits>(communicator, data, source, tag);
}

void receive(Communicator& communicator, const View& data, Rank source, Tag tag, Status& status) {
  Request& request = post_receive<Caller::waits>(communicator, data, source, tag);
  wait(request);
  finish(request, status);
}

Request* persistent_receive(Communicator& communicator, const View& data, Rank source, Tag tag) {
  const Envelope key = address_receive(communicator, source, tag);
  const auto entered = communicator.context().enter();
  return as_persistent(new_receive(communicator, data, key));
}

}  // namespace weft::impl
