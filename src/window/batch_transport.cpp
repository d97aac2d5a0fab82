#include "window/batch_transport.hpp"

#include "comm/calls/addressing.hpp"

namespace weft::impl::window {
namespace {

// Then other tasks, and callers that wait for the context, have their turn.
constexpr int messages_in_a_turn = 8;

/// The communicator is the window's own and has no persistent collectives. Unlike users' messages,
/// that traffic is never matched by a provider, where a standing wildcard would be costly.
std::uint32_t context_id_of_batches(const Communicator& communicator) {
  return Envelope::context_id_of(communicator.id(), Traffic::persistent);
}

}  // namespace

void Batch::on_complete(const Request& /*send*/) {
  transport_.batches_.give_back(*this);
  --transport_.leaving_;
}

BatchTransport::BatchTransport(Communicator& communicator, Reader& reader)
    : communicator_{communicator},
      reader_{reader},
      turn_{new_request(communicator, Request::Kind::compound)} {
  turn_.task.reset(this);
  listen();
}

BatchTransport::~BatchTransport() {
  PointToPoint& p2p = communicator_.context().p2p();
  if (receive_ != nullptr) p2p.cancel_receive(*receive_);
  p2p.requests().give_back(turn_);
}

bool BatchTransport::is_quiet() const { return leaving_ == 0 && is_complete(turn_); }

Batch& BatchTransport::new_batch() {
  Batch& message = batches_.take(*this);
  message.size_ = 0;
  return message;
}

void BatchTransport::send(Rank to, Batch::Kind kind, Batch& message) {
  const Destination destination{communicator_.group()[to],
                                {context_id_of_batches(communicator_), communicator_.rank(),
                                 static_cast<std::uint64_t>(kind)}};
  const View data = View::of(message.bytes_.get(), message.size_);
  Context& context = communicator_.context();
  if (context.p2p().try_send(destination.process, destination.envelope, data)) {
    return batches_.give_back(message);
  }
  ++leaving_;
  Request& request = new_send(communicator_, data, destination, SendMode::standard);
  request.observer = &message;
  activate(context, request);
}

void BatchTransport::listen() {
  receive_ = &new_receive(communicator_, View::of(inbox_.bytes_.get(), longest_batch),
                          {context_id_of_batches(communicator_), any_source, Envelope::open_tag});
  receive_->observer = this;
  activate(communicator_.context(), *receive_);
}

void BatchTransport::on_complete(const Request& receive) {
  receive_ = nullptr;
  received_ = receive.status;
  if (receive.error) received_.source = no_rank;
  if (received_.cancelled || !is_complete(turn_)) return;
  mark_active(turn_);
  communicator_.context().launch_later(turn_);
}

Advance BatchTransport::advance(Status& /*status*/) {
  int messages = 0;
  try {
    for (; receive_ == nullptr && messages < messages_in_a_turn; ++messages) {
      read_message();
      listen();
    }
    if (!reader_.on_turn() && receive_ != nullptr) return Advance::finished;
  } catch (...) {
    communicator_.context().keep_failure(std::current_exception());
    if (receive_ == nullptr) listen();
  }
  return messages != 0 ? Advance::moved : Advance::stalled;
}

// A message that is too long, or from no rank of the window, is dropped.
void BatchTransport::read_message() {
  if (!is_peer(communicator_, received_.source)) return;
  reader_.on_message(received_.source, static_cast<Batch::Kind>(int{received_.tag}),
                     {inbox_.bytes_.get(), received_.bytes});
}

}  // namespace weft::impl::window
