// Returns credit to senders, and lends them more once the watchdog has found the job stuck for it.
//
// A send that is waiting has been offered already, and later messages may be behind it. So its
// payload is called for, and turns its arrival into an eager one that keeps its place.
#include <algorithm>

#include "message/messenger.hpp"

namespace weft::impl {
namespace {

// Lent along with a call, so that the sender's next messages need none.
constexpr std::size_t credit_ahead = 256 << 10;

/// Spare arrivals and claimed ones are not linked.
bool is_unmatched_offer(const Arrival& arrival, Offer::Cause cause) {
  return arrival.is_linked() && arrival.is_offer && arrival.offer.cause == cause;
}

bool may_be_called(const Arrival& arrival) {
  return (is_unmatched_offer(arrival, Offer::Cause::no_credit) ||
          is_unmatched_offer(arrival, Offer::Cause::in_pool)) &&
         arrival.offer.size < CreditReserve::total;
}

}  // namespace

void Messenger::return_credit(Peer& peer) {
  if (const std::size_t repaid = std::min(peer.credit_lent, peer.credit_owed); repaid != 0) {
    peer.credit_lent -= repaid;
    peer.credit_owed -= repaid;
    credit_reserve_->give_back(repaid);
  }
  if (peer.credit_lent != 0) return;
  peer.credit_due = options_.credit / 4;
  if (peer.credit_owed < peer.credit_due) return;
  post(peer, header_for(PacketKind::credit, {}, std::exchange(peer.credit_owed, 0)), {}, nullptr);
}

bool Messenger::lend_credit(Peer& peer, std::size_t amount) {
  if (!credit_reserve_->take(amount)) return false;
  peer.credit_lent += amount;
  peer.credit_due = 0;
  return true;
}

bool Messenger::can_raise_credit(const CreditReserve& reserve) {
  return std::ranges::any_of(arrivals_.all(), [&](const Arrival& arrival) {
    return may_be_called(arrival) && reserve.has(credit_for(arrival.offer.size));
  });
}

void Messenger::raise_credit(CreditReserve& reserve) {
  credit_reserve_ = &reserve;
  for (Arrival& arrival : arrivals_.all()) call_for(arrival);
}

void Messenger::call_for(Arrival& arrival) {
  if (!may_be_called(arrival)) return;
  Peer& peer = peers_[arrival.from];
  Offer& offer = arrival.offer;
  if (!lend_credit(peer, credit_for(offer.size))) return;
  // Of a burst of nonblocking sends, only the first shows what the sender has left.
  const bool lends_ahead = offer.cause == Offer::Cause::no_credit && peer.called.empty() &&
                           lend_credit(peer, credit_ahead);
  offer.cause = Offer::Cause::called;
  latest_calls_[&arrival] = ++calls_;
  peer.called.push({&arrival, calls_, offer.sender, offer.size});
  post(peer, header_for(PacketKind::call, offer.sender, lends_ahead ? credit_ahead : 0), {},
       nullptr);
}

// Every call gets a reply. It is empty if the send has been cancelled or answered meanwhile.
void Messenger::on_call(Peer& peer, Request& send, std::size_t loan) {
  peer.credit += loan;
  peer.credit_borrowed = std::min(peer.credit_borrowed + loan, CreditReserve::total);
  if (send.is_offered && send.peer == peer.process && send.data.size <= peer.limits.payload) {
    post(peer, header_for(PacketKind::payload, send.id, 0, send.data.size), send.data, &send);
  } else {
    post(peer, header_for(PacketKind::payload, send.id), {}, nullptr);
  }
}

void Messenger::on_payload(Peer& peer, std::span<const std::byte> payload) {
  const auto [arrival, serial, sender, size] = peer.called.pop();
  const auto latest = latest_calls_.find(arrival);
  const bool is_latest = latest != latest_calls_.end() && latest->second == serial;
  if (is_latest) latest_calls_.erase(latest);
  if (!is_latest || !is_unmatched_offer(*arrival, Offer::Cause::called) || payload.size() != size) {
    peer.credit_owed += credit_for(size);
    return return_credit(peer);
  }
  keep_payload(*arrival, block_for(size), payload);
  arrival->is_offer = false;
  const Answer nothing_more;
  post(peer, header_for(PacketKind::answer, sender, 0, sizeof nothing_more),
       View::of(&nothing_more, sizeof nothing_more), nullptr);
}

}  // namespace weft::impl
