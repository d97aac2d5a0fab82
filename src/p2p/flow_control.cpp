#include "p2p/flow_control.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

// Lent along with a request for a payload, so that the sender's next messages need none.
constexpr std::size_t credit_ahead = 256 << 10;

bool is_unmatched_rts(const UnexpectedMessage& message, Rts::Cause cause) {
  return message.is_linked() && message.is_rts && message.rts.cause == cause;
}

bool may_be_requested(const UnexpectedMessage& message) {
  return (is_unmatched_rts(message, Rts::Cause::no_credit) ||
          is_unmatched_rts(message, Rts::Cause::in_pool)) &&
         message.rts.size < CreditReserve::total;
}

}  // namespace

FlowControl::FlowControl(EndpointTable& endpoints, RequestPool& requests,
                         UnexpectedPool& unexpected, std::size_t credit)
    : endpoints_{endpoints},
      requests_{requests},
      unexpected_{unexpected},
      credit_{static_cast<std::ptrdiff_t>(credit)} {
  endpoints.set_handler<&FlowControl::on_credit>(*this, {PacketKind::credit});
  endpoints.set_handler<&FlowControl::on_payload_request>(*this, {PacketKind::payload_request});
  endpoints.set_handler<&FlowControl::on_payload>(*this, {PacketKind::payload});
}

void FlowControl::return_credit(Endpoint& to) {
  P2pState& sender = P2pState::of(to);
  if (const std::size_t repaid = std::min(sender.credit_lent, sender.credit_owed); repaid != 0) {
    sender.credit_lent -= repaid;
    sender.credit_owed -= repaid;
    reserve_->give_back(repaid);
  }
  if (!is_return_due(sender)) return;
  to.send(header_of(PacketKind::credit, 0, std::exchange(sender.credit_owed, 0)), {});
}

bool FlowControl::lend(P2pState& sender, std::size_t amount) {
  if (!reserve_->take(amount)) return false;
  sender.credit_lent += amount;
  return true;
}

bool FlowControl::can_raise(const CreditReserve& reserve) const {
  return std::ranges::any_of(unexpected_.all(), [&](const UnexpectedMessage& message) {
    return may_be_requested(message) && reserve.has(credit_for(message.rts.size));
  });
}

void FlowControl::raise(CreditReserve& reserve) {
  reserve_ = &reserve;
  for (UnexpectedMessage& message : unexpected_.all()) consider(message);
}

void FlowControl::consider(UnexpectedMessage& message) {
  if (reserve_ == nullptr || !may_be_requested(message)) return;
  Endpoint& from = endpoints_[message.from];
  P2pState& sender = P2pState::of(from);
  Rts& rts = message.rts;
  if (!lend(sender, credit_for(rts.size))) return;
  // Of a burst of nonblocking sends, only the first shows what the sender has left.
  const bool lends_ahead =
      rts.cause == Rts::Cause::no_credit && sender.requested.empty() && lend(sender, credit_ahead);
  rts.cause = Rts::Cause::requested;
  latest_requests_[&message] = ++payload_requests_;
  sender.requested.push({&message, payload_requests_, rts.sender, rts.size});
  from.send(header_of(PacketKind::payload_request, rts.sender, lends_ahead ? credit_ahead : 0), {});
}

bool FlowControl::admits(Endpoint& from, const Header& header, Payload /*payload*/) {
  P2pState& peer = P2pState::of(from);
  if (header.kind == PacketKind::credit) {
    return value_in(header) <= peer.credit_borrowed + peer.credit_spent;
  }
  if (header.kind == PacketKind::payload_request) {
    return requests_.find_own(request_in(header)) != nullptr &&
           value_in(header) <= CreditReserve::total;
  }
  return !peer.requested.empty() && peer.requested.front().sender == request_in(header);
}

void FlowControl::on_credit(Endpoint& from, const Header& header, Payload /*payload*/) {
  P2pState::of(from).credit_spent -= static_cast<std::ptrdiff_t>(value_in(header));
}

// Every request gets a reply. It is empty if the send has been cancelled or has had its CTS.
void FlowControl::on_payload_request(Endpoint& from, const Header& header, Payload payload) {
  on_credit(from, header, payload);
  std::size_t& borrowed = P2pState::of(from).credit_borrowed;
  borrowed = std::min(borrowed + value_in(header), CreditReserve::total);
  Request& send = *RequestPool::find(request_in(header));
  const Header reply = header_of(PacketKind::payload, send.id);
  if (send.awaits_cts && send.peer == from.peer() && send.data.size <= from.limits().payload) {
    requests_.send_for(send, from, reply, send.data);
  } else {
    from.send(reply, {});
  }
}

void FlowControl::on_payload(Endpoint& from, const Header& /*header*/, Payload payload) {
  const auto [message, serial, sender, size] = P2pState::of(from).requested.pop();
  const auto latest = latest_requests_.find(message);
  const bool is_latest = latest != latest_requests_.end() && latest->second == serial;
  if (is_latest) latest_requests_.erase(latest);
  if (!is_latest || !is_unmatched_rts(*message, Rts::Cause::requested) || payload.size() != size) {
    return free(from, size);
  }
  unexpected_.fill(*message, payload);
  const Cts nothing_more;
  from.send(header_of(PacketKind::cts, sender), View::of(&nothing_more, sizeof nothing_more));
}

}  // namespace weft::impl
