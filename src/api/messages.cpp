// The point-to-point calls of `Communicator`.
#include "comm/calls/messages.hpp"

#include <memory>
#include <vector>

#include "api/edge.hpp"
#include "api/operand.hpp"

namespace weft {
namespace {

using detail::as_call;
using detail::core_of;
using detail::Message;
using detail::view_of;

impl::SendMode core_mode(SendMode mode) {
  return mode == SendMode::synchronous ? impl::SendMode::synchronous : impl::SendMode::standard;
}

Status end(impl::Request& request) {
  Status status;
  impl::wait(request);
  impl::finish(request, status);
  return status;
}

/// Claims the message first, so that no other thread can take it while the container is resized.
/// A message that cannot be held is dropped, and the container is left as it was.
Status receive_resizing(impl::Communicator& core, const Message& message) {
  Status found;
  impl::Request& claimed = impl::claim(core, message.peer, message.tag, found);
  impl::View room;
  try {
    room = detail::resize(message.data, found.bytes);
  } catch (...) {
    impl::receive_claimed(claimed, {});
    impl::abandon(claimed);
    throw;
  }
  impl::receive_claimed(claimed, room);
  return end(claimed);
}

/// Room is made as a packet is handled, where an allocator of the program's must not run. So for
/// such a container the message is staged.
class MessageRoom final : public detail::Epilogue, public impl::RoomMaker {
 public:
  explicit MessageRoom(const detail::Operand& output) : output_{output} {}

  impl::View make_room(std::size_t bytes) override {
    if (output_.resizer.has_standard_allocator) {
      is_in_place_ = true;
      return detail::resize(output_.operand(), bytes);
    }
    staging_.resize(bytes);
    return impl::View::of(staging_.data(), bytes);
  }

  void run(const Status& status) override {
    if (is_in_place_ || status.cancelled) return;
    impl::copy(detail::resize(output_.operand(), status.bytes),
               impl::View::of(staging_.data(), staging_.size()));
  }

 private:
  detail::KeptOutput output_;
  std::vector<std::byte> staging_;
  bool is_in_place_ = false;
};

Request start_resizing(impl::Communicator& core, const Message& message, const char* call) {
  auto room = std::make_unique<MessageRoom>(message.data);
  impl::Request* const started =
      impl::start_unsized_receive(core, *room, message.peer, message.tag);
  return with_epilogue(detail::wrap(started, call, detail::Form::nonblocking), std::move(room));
}

impl::Exchange core_exchange(const Message& outgoing, const Message& incoming, bool in_place) {
  if (!in_place) detail::require_apart(outgoing.data, incoming.data);
  return {view_of(outgoing.data), outgoing.peer, outgoing.tag, view_of(incoming.data),
          incoming.peer,          incoming.tag,  in_place};
}

Status exchange_resizing(impl::Communicator& core, const Message& outgoing,
                         const Message& incoming) {
  detail::require_apart(outgoing.data, incoming.data);
  // Has the source checked before anything is sent.
  static_cast<void>(impl::try_probe(core, incoming.peer, incoming.tag));
  impl::Request* const sent =
      impl::begin_send(core, view_of(outgoing.data), outgoing.peer, outgoing.tag);
  Status status;
  try {
    status = receive_resizing(core, incoming);
  } catch (...) {
    if (sent != nullptr) end(*sent);
    throw;
  }
  if (sent != nullptr) end(*sent);
  return status;
}

}  // namespace

void Communicator::run_send(const Message& message, SendMode mode) const {
  as_call("send", [&] {
    impl::send(core_of(*this), view_of(message.data), message.peer, message.tag, core_mode(mode));
  });
}

Request Communicator::request_send(const Message& message, SendMode mode, Form form) const {
  const char* const call = form == Form::persistent ? "persistent_send" : "isend";
  return as_call(call, [&] {
    const auto& [data, destination, tag] = message;
    impl::Communicator& core = core_of(*this);
    return wrap(form == Form::persistent
                    ? impl::persistent_send(core, view_of(data), destination, tag, core_mode(mode))
                    : impl::start_send(core, view_of(data), destination, tag, core_mode(mode)),
                call, form);
  });
}

Status Communicator::run_receive(const Message& message) const {
  return as_call("receive", [&] {
    if (message.data.resizer != nullptr) return receive_resizing(core_of(*this), message);
    Status status;
    impl::receive(core_of(*this), view_of(message.data), message.peer, message.tag, status);
    return status;
  });
}

void Communicator::receive_exactly(const Message& message) const {
  const Status status = run_receive(message);
  if (status.bytes == message.data.bytes || message.peer == no_rank) return;
  as_call("receive", [&] {
    impl::fail(Errc::count, "the message from rank {} has {} bytes, but the value has {}",
               status.source, status.bytes, message.data.bytes);
  });
}

Request Communicator::request_receive(const Message& message, Form form) const {
  const char* const call = form == Form::persistent ? "persistent_receive" : "ireceive";
  return as_call(call, [&] {
    const auto& [data, source, tag] = message;
    impl::Communicator& core = core_of(*this);
    if (data.resizer != nullptr) return start_resizing(core, message, call);
    return wrap(form == Form::persistent
                    ? impl::persistent_receive(core, view_of(data), source, tag)
                    : impl::start_receive(core, view_of(data), source, tag),
                call, form);
  });
}

Status Communicator::run_exchange(const Message& outgoing, const Message& incoming,
                                  bool in_place) const {
  return as_call("exchange", [&] {
    impl::Communicator& core = core_of(*this);
    if (incoming.data.resizer != nullptr) return exchange_resizing(core, outgoing, incoming);
    Status status;
    impl::exchange(core, core_exchange(outgoing, incoming, in_place), status);
    return status;
  });
}

Request Communicator::request_exchange(const Message& outgoing, const Message& incoming,
                                       bool in_place) const {
  return as_call("iexchange", [&] {
    return wrap(impl::start_exchange(core_of(*this), core_exchange(outgoing, incoming, in_place)),
                "iexchange", Form::nonblocking);
  });
}

Status Communicator::probe(RankArgument source, TagArgument tag) const {
  return as_call("probe", [&] { return impl::probe(core_of(*this), source, tag); });
}

std::optional<Status> Communicator::try_probe(RankArgument source, TagArgument tag) const {
  return as_call("try_probe", [&] { return impl::try_probe(core_of(*this), source, tag); });
}

}  // namespace weft
