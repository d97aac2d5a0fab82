#include "p2p/point_to_point.hpp"

#include "base/error.hpp"

namespace weft::impl {
namespace {

/// Returns how much of a message fits, which is longer than the receive's buffer.
[[gnu::noinline]] std::size_t fit_or_truncate(Request& receive, const Envelope& envelope,
                                              std::size_t size) {
  try {
    if (receive.room_maker == nullptr) {
      fail(Errc::truncated,
           "a message of {} bytes from rank {} does not fit in a buffer of {} bytes", size,
           envelope.source, receive.data.size);
    }
    receive.data = receive.room_maker->make_room(size);
  } catch (...) {
    receive.error = std::current_exception();
  }
  return receive.data.size;
}

/// Fills in the status, and returns how much of the message the receive has room for.
[[gnu::always_inline]] inline std::size_t accept(Request& receive, const Envelope& envelope,
                                                 std::size_t size) {
  if (size > receive.data.size) [[unlikely]] {
    size = fit_or_truncate(receive, envelope, size);
  }
  receive.status = status_of(envelope, size);
  return size;
}

}  // namespace

// Outside users' messages the source is a process, and one of another job has another index here.
template <auto Handler>
void PointToPoint::with_local_source(Endpoint& from, const Header& header, Payload payload) {
  if (header.envelope.traffic() == Traffic::user || header.envelope.source == int{from.peer()})
      [[likely]] {
    return (this->*Handler)(from, header, payload);
  }
  Header local = header;
  local.envelope.source = Rank{from.peer()};
  (this->*Handler)(from, local, payload);
}

PointToPoint::PointToPoint(EndpointTable& endpoints, const Options& options)
    : endpoints_{endpoints},
      insists_on_single_copy_{options.insists_on_single_copy},
      flow_control_{endpoints, requests_, unexpected_, options.credit},
      rendezvous_{endpoints, requests_, options.insists_on_single_copy} {
  endpoints.set_handler<&PointToPoint::with_local_source<&PointToPoint::on_eager>>(
      *this, {PacketKind::eager});
  endpoints.set_handler<&PointToPoint::with_local_source<&PointToPoint::on_rts>>(*this,
                                                                                 {PacketKind::rts});
  endpoints.set_handler<&PointToPoint::with_local_source<&PointToPoint::on_eager_head>>(
      *this, {PacketKind::eager_head});
  endpoints.set_handler<&PointToPoint::on_cancel>(*this, {PacketKind::cancel});
  endpoints.set_handler<&PointToPoint::on_eager_sync>(*this, {PacketKind::eager_sync});
  endpoints.add_listener(*this);
  if (MatchingProvider* const provider = endpoints.transport().start_matching()) {
    provider_matcher_ = std::make_unique<ProviderMatcher>(*this, *provider);
  }
}

PointToPoint::~PointToPoint() = default;

void PointToPoint::send(Request& request) {
  if (has_failures_ && refuse(request)) [[unlikely]] {
    return;
  }
  Endpoint& to = endpoints_[request.peer];
  request.remaining = 1;
  if (const std::optional<Rts::Cause> cause = cause_of_rendezvous(to, request)) {
    return rendezvous_.send(request, to, *cause);
  }
  FlowControl::spend(P2pState::of(to), request.data.size);
  if (request.mode == SendMode::synchronous) return rendezvous_.send_with_payload(request, to);
  if (request.data.size > to.limits().eager_unmapped) [[unlikely]] {
    streams_.send(request, to);
  } else {
    requests_.send_for(request, to, {PacketKind::eager, 0, request.key}, request.data);
  }
  requests_.settle(request, 1);
}

// A receiver can copy a pool buffer by itself, so there the eager limit is lower.
std::optional<Rts::Cause> PointToPoint::cause_of_rendezvous(Endpoint& to, const Request& send) {
  const View& data = send.data;
  const bool has_credit = flow_control_.allows(P2pState::of(to), data.size);
  if (send.mode == SendMode::synchronous) {
    const bool is_eager = has_credit && !provider_matcher_ && data.size <= to.limits().eager;
    return is_eager ? std::nullopt : std::optional{Rts::Cause::needs_receive};
  }
  if (has_credit && data.size <= to.limits().streamed) return std::nullopt;
  // A payload that is requested later must fit in one packet.
  if (data.size > to.limits().payload) return Rts::Cause::needs_receive;
  if (data.size > std::max(to.limits().eager_unmapped, to.limits().streamed)) {
    return Rts::Cause::needs_receive;
  }
  if (has_credit && (data.size <= to.limits().eager ||
                     (!insists_on_single_copy_ &&
                      endpoints_.router().describe(data, to).kind != RemoteBuffer::Kind::mapped))) {
    return std::nullopt;
  }
  if (send.key.traffic() != Traffic::user) return Rts::Cause::needs_receive;
  return has_credit ? Rts::Cause::in_pool : Rts::Cause::no_credit;
}

void PointToPoint::cancel_send(Request& request) {
  if (!request.awaits_cts) return;
  rendezvous_.cancel(request);
  if (request.peer == endpoints_.site().self) ++own_cancellations_;
}

void PointToPoint::unpost(Request& receive) {
  if (provider_matcher_) provider_matcher_->cancel(receive);
  matcher_.unpost(receive);
}

void PointToPoint::cancel_receive(Request& request) {
  if (!request.is_linked()) {
    if (provider_matcher_) provider_matcher_->cancel(request);
    return;
  }
  unpost(request);
  request.status.cancelled = true;
  requests_.complete(request);
}

// Cancelling the receives would send a thread that waits for one back into a program that has
// finalised.
void PointToPoint::stop_matching() {
  for (Request* const request : requests_.list_taken()) {
    if (request->is_linked() && request->key.traffic() == Traffic::user) unpost(*request);
  }
}

UnexpectedMessage* PointToPoint::claim_rts(const Envelope& key) {
  UnexpectedMessage* const message = matcher_.find_unexpected(key);
  if (message == nullptr || !message->is_rts) return nullptr;
  matcher_.remove(*message);
  return message;
}

bool PointToPoint::admits(Endpoint& from, const Header& header, Payload payload) {
  const Envelope& envelope = header.envelope;
  if (envelope.source < 0 || envelope.tag == Envelope::open_tag) return false;
  if (header.kind == PacketKind::eager_head) {
    return !provider_matcher_ && EagerStreams::admits_head(from, payload);
  }
  if (header.kind == PacketKind::eager_sync) {
    return !provider_matcher_ && payload.size() <= from.limits().eager;
  }
  return header.kind == PacketKind::eager ? payload.size() <= from.limits().eager_unmapped
                                          : payload.size() == sizeof(Rts);
}

void PointToPoint::on_eager(Endpoint& from, const Header& header, Payload payload) {
  if (Request* const receive = matcher_.take_receive(header.envelope)) {
    endpoints_.has_served_last_receive = !matcher_.has_receives();
    return receive_eager(*receive, from, header.envelope, payload);
  }
  UnexpectedMessage& message =
      unexpected_.take(from.peer(), header.envelope, {.size = payload.size()});
  unexpected_.fill(message, payload);
  matcher_.add(message);
}

void PointToPoint::on_eager_sync(Endpoint& from, const Header& header, Payload payload) {
  Envelope envelope = header.envelope;
  const RequestId sender{static_cast<std::uint32_t>(envelope.tag >> sender_shift)};
  envelope.tag = static_cast<std::uint32_t>(envelope.tag);
  if (Request* const receive = matcher_.take_receive(envelope)) {
    return receive_eager_sync(*receive, from, envelope, payload, sender);
  }
  UnexpectedMessage& message = unexpected_.take(
      from.peer(), envelope,
      {.size = payload.size(), .sender = sender, .cause = Rts::Cause::synchronous});
  unexpected_.fill(message, payload);
  matcher_.add(message);
}

void PointToPoint::on_eager_head(Endpoint& from, const Header& header, Payload payload) {
  const std::size_t size = body_in<EagerHead>(payload).size;
  if (Request* const receive = matcher_.take_receive(header.envelope)) {
    accept(*receive, header.envelope, size);
    return EagerStreams::receive(*receive, from, size);
  }
  UnexpectedMessage& message = unexpected_.take(from.peer(), header.envelope, {.size = size});
  unexpected_.make_room(message, size);
  EagerStreams::keep(message, from);
  matcher_.add(message);
}

void PointToPoint::on_rts(Endpoint& from, const Header& header, Payload payload) {
  const auto rts = body_in<Rts>(payload);
  if (Request* const receive = matcher_.take_receive(header.envelope)) {
    return receive_rts(*receive, from, header.envelope, rts);
  }
  UnexpectedMessage& message = unexpected_.take(from.peer(), header.envelope, rts);
  matcher_.add(message);
  flow_control_.consider(message);
}

void PointToPoint::on_cancel(Endpoint& from, const Header& /*header*/, Payload payload) {
  const RequestId sender = body_in<Rts>(payload).sender;
  const bool is_own = from.peer() == endpoints_.site().self && own_cancellations_ != 0;
  if (is_own) --own_cancellations_;
  UnexpectedMessage* const message = matcher_.find_by_send(from.peer(), sender);
  if (message == nullptr) return;  // it has matched, and a CTS will go
  matcher_.remove(*message);
  if (!message->is_rts) flow_control_.free(from, message->payload.size());
  unexpected_.give_back(*message);
  Request* const send = is_own ? requests_.find_own(sender) : nullptr;
  if (send != nullptr && send->awaits_cts) return rendezvous_.end_cancelled(*send);
  from.send(header_of(PacketKind::cancelled, sender), {});
}

void PointToPoint::receive_unexpected(Request& request, UnexpectedMessage& message) {
  Endpoint& from = endpoints_[message.from];
  if (message.is_rts) {
    receive_rts(request, from, message.envelope, message.rts);
  } else if (message.awaits_cts()) {
    receive_eager_sync(request, from, message.envelope, message.payload, message.rts.sender);
  } else if (EagerStreams::is_arriving(message, from)) [[unlikely]] {
    receive_arriving(request, from, message);
  } else {
    receive_eager(request, from, message.envelope, message.payload);
  }
  unexpected_.give_back(message);
}

void PointToPoint::receive_packet(Request& receive, Process from, const Header& header,
                                  Payload payload) {
  receive.error = nullptr;
  if (header.kind == PacketKind::eager) {
    return receive_eager(receive, endpoints_[from], header.envelope, payload);
  }
  receive_rts(receive, endpoints_[from], header.envelope, body_in<Rts>(payload));
}

[[gnu::always_inline]] inline void PointToPoint::receive_eager(Request& receive, Endpoint& from,
                                                               const Envelope& envelope,
                                                               Payload payload) {
  copy_inline(receive.data, View::of(payload.data(), accept(receive, envelope, payload.size())));
  requests_.complete(receive);
  flow_control_.free(from, payload.size());
}

// The CTS goes first, since the sender waits for it.
void PointToPoint::receive_eager_sync(Request& receive, Endpoint& from, const Envelope& envelope,
                                      Payload payload, RequestId sender) {
  rendezvous_.acknowledge(receive, from, sender);
  copy_inline(receive.data, View::of(payload.data(), accept(receive, envelope, payload.size())));
  flow_control_.free(from, payload.size());
  requests_.settle(receive, 1);
}

void PointToPoint::receive_arriving(Request& receive, Endpoint& from,
                                    const UnexpectedMessage& message) {
  accept(receive, message.envelope, message.payload.size());
  EagerStreams::take_over(receive, from);
  if (from.has_failed()) requests_.fail_request(receive, loss_of(from.peer()));
}

void PointToPoint::receive_rts(Request& receive, Endpoint& from, const Envelope& envelope,
                               const Rts& rts) {
  if (from.has_failed()) [[unlikely]] {
    return requests_.fail_request(receive, loss_of(from.peer()));
  }
  receive.error = nullptr;
  accept(receive, envelope, rts.size);
  rendezvous_.receive(receive, from, rts);
}

}  // namespace weft::impl
