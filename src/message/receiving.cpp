// The receiver's side of the protocols.
#include <algorithm>

#include "base/error.hpp"
#include "message/messenger.hpp"

namespace weft::impl {
namespace {

[[gnu::cold]] std::exception_ptr truncation(const Envelope& envelope, std::size_t size,
                                            Bytes room) {
  return std::make_exception_ptr(
      Error{Errc::truncated,
            fmt::format("a message of {} bytes from rank {} does not fit in a buffer of {} bytes",
                        size, envelope.source, room)});
}

/// Fills in the status, and returns how much of the message the receive has room for.
[[gnu::always_inline]] inline std::size_t accept(Request& receive, const Envelope& envelope,
                                                 std::size_t size) {
  if (size > receive.data.size) [[unlikely]] {
    receive.error = truncation(envelope, size, receive.data.size);
    size = receive.data.size;
  }
  receive.status = status_of(envelope, size);
  return size;
}

}  // namespace

void Messenger::on_eager(Process from, const Envelope& envelope,
                         std::span<const std::byte> payload) {
  if (Request* const receive = matcher_.take_receive(envelope)) {
    is_sated = !matcher_.has_receives();
    return receive_eager(*receive, from, envelope, payload);
  }
  PayloadPool::Block* const block = block_for(payload.size());
  keep_payload(add_arrival(from, envelope, {.size = payload.size()}, false), block, payload);
}

void Messenger::on_offer(Process from, const Envelope& envelope, const Offer& offer) {
  if (Request* const receive = matcher_.take_receive(envelope)) {
    return receive_offer(*receive, from, envelope, offer);
  }
  Arrival& arrival = add_arrival(from, envelope, offer, true);
  if (credit_reserve_ != nullptr) call_for(arrival);
}

void Messenger::on_withdraw(Process from, const Envelope& envelope, const Offer& offer) {
  const bool is_own = from == options_.site.self && own_withdrawals_ != 0;
  if (is_own) --own_withdrawals_;
  Arrival* const arrival = matcher_.find_offer(envelope, from, offer.sender);
  if (arrival == nullptr) return;  // it has been matched, and will be answered
  matcher_.remove(*arrival);
  arrivals_.give_back(*arrival);
  Request* const send = is_own ? requests_.find_own(offer.sender) : nullptr;
  if (send != nullptr && send->is_offered) return on_withdrawn(*send);
  post(peers_[from], header_for(PacketKind::withdrawn, offer.sender), {}, nullptr);
}

Arrival& Messenger::add_arrival(Process from, const Envelope& envelope, const Offer& offer,
                                bool is_offer) {
  Arrival& arrival = arrivals_.take();
  arrival.envelope = envelope;
  arrival.from = from;
  arrival.is_offer = is_offer;
  arrival.offer = offer;
  matcher_.add(arrival);
  return arrival;
}

Arrival* Messenger::claim_offer(const Envelope& key) {
  Arrival* const arrival = matcher_.find_arrival(key);
  if (arrival == nullptr || !arrival->is_offer) return nullptr;
  matcher_.remove(*arrival);
  return arrival;
}

void Messenger::receive_arrival(Request& request, Arrival& arrival) {
  if (arrival.is_offer) {
    receive_offer(request, arrival.from, arrival.envelope, arrival.offer);
  } else {
    receive_eager(request, arrival.from, arrival.envelope, arrival.payload);
    if (arrival.block != nullptr) payloads_.give_back(*arrival.block);
  }
  arrivals_.give_back(arrival);
}

void Messenger::receive_packet(Request& receive, Process from, const Header& header,
                               std::span<const std::byte> payload) {
  receive.error = nullptr;
  if (header.kind == PacketKind::eager) {
    return receive_eager(receive, from, header.envelope, payload);
  }
  receive_offer(receive, from, header.envelope, body_in<Offer>(payload));
}

void Messenger::unpost(Request& receive) {
  if (provider_matcher_) provider_matcher_->cancel(receive);
  matcher_.unpost(receive);
}

void Messenger::cancel_receive(Request& request) {
  if (!request.is_linked()) {
    if (provider_matcher_) provider_matcher_->cancel(request);
    return;
  }
  unpost(request);
  request.status.cancelled = true;
  complete(request);
}

[[gnu::always_inline]] inline void Messenger::receive_eager(Request& receive, Process from,
                                                            const Envelope& envelope,
                                                            std::span<const std::byte> payload) {
  copy(receive.data, View::of(payload.data(), accept(receive, envelope, payload.size())));
  complete(receive);

  Peer& peer = peers_[from];
  peer.credit_owed += credit_for(payload.size());
  if (peer.credit_owed >= peer.credit_due) [[unlikely]] {
    return_credit(peer);
  }
}

void Messenger::receive_offer(Request& receive, Process from, const Envelope& envelope,
                              const Offer& offer) {
  Peer& peer = peers_[from];
  if (peer.is_lost) [[unlikely]] {
    return fail_request(receive, loss_of(from));
  }
  receive.error = nullptr;
  accept(receive, envelope, offer.size);
  receive.peer = from;
  receive.sender = offer.sender;
  receive.remaining = 1;
  if (from == options_.site.self && copy_from_self(receive, offer)) return;
  if (start_reading(peer, receive, offer) || fetch_by_pool(peer, receive, offer)) return;
  fetch_by_attaching(peer, receive, offer);
}

// Programs count on this, and drop the buffer of such a receive after one test.
bool Messenger::copy_from_self(Request& receive, const Offer& offer) {
  const Request* const send = requests_.find_own(offer.sender);
  // An offer that came over a network is not trusted to name a send.
  if (send == nullptr || !send->is_offered || send->data.size != offer.size) return false;
  copy(receive.data, send->data.part(0, receive.status.bytes));
  end_own_share({.receive = &receive, .has_succeeded = true});
  return true;
}

void Messenger::ask(Request& receive, Answer answer) {
  answer.receiver = receive.id;
  receive.remaining += answer.length;
  receive.bytes_asked += answer.length;
  post(peers_[receive.peer], header_for(PacketKind::answer, receive.sender, 0, sizeof answer),
       View::of(&answer, sizeof answer), &receive);
}

void Messenger::on_delivered(Request& receive, std::size_t size) {
  receive.bytes_asked -= size;
  settle(receive, size);
}

bool Messenger::start_reading(Peer& peer, Request& receive, const Offer& offer) {
  return offer.access == Offer::Access::exposed && receive.status.bytes > peer.limits.eager &&
         receive.data.is_contiguous() &&
         link_to(peer).start({.direction = Direction::read,
                              .remote = offer.memory,
                              .local = {receive.data.base, receive.status.bytes},
                              .observer = this,
                              .label = receive.id});
}

void Messenger::on_transferred(std::uint32_t label, bool succeeded) {
  Request& receive = *RequestPool::find(RequestId{label});
  ask(receive, {.length = succeeded ? 0 : std::size_t{receive.status.bytes}});
  settle(receive, 1);
}

}  // namespace weft::impl
