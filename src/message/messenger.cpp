// Moves packets: hands those that arrive to their handlers, and holds those that cannot go yet.
#include "message/messenger.hpp"

#include <algorithm>

#include "remote/access.hpp"

namespace weft::impl {

Messenger::Messenger(std::unique_ptr<Transport> transport, const Options& options)
    : transport_{std::move(transport)},
      options_{options},
      peers_{*transport_, options.job_size, options.credit} {
  if (MatchingProvider* const provider = transport_->start_matching()) {
    provider_matcher_ = std::make_unique<ProviderMatcher>(*this, *provider);
  }
}

Messenger::~Messenger() = default;

void Messenger::deliver(Process from, const Header& header, std::span<const std::byte> payload) {
  if (header.kind == PacketKind::eager) [[likely]] {
    return on_eager(from, header.envelope, payload);
  }
  if (losses_ != 0 && peers_[from].is_lost) return;
  if (header.kind == remote::remote_packet) return remote().deliver(from, header, payload);
  const auto request = [&]() -> Request& { return *RequestPool::find(request_in(header)); };
  switch (header.kind) {
    case PacketKind::eager:
      break;
    case PacketKind::offer:
      return on_offer(from, header.envelope, body_in<Offer>(payload));
    case PacketKind::withdraw:
      return on_withdraw(from, header.envelope, body_in<Offer>(payload));
    case PacketKind::answer:
      return on_answer(peers_[from], request(), body_in<Answer>(payload));
    case PacketKind::data:
      copy(request().data.part(value_in(header), payload.size()),
           View::of(payload.data(), payload.size()));
      return on_delivered(request(), payload.size());
    case PacketKind::written:
      return on_delivered(request(), value_in(header));
    case PacketKind::withdrawn:
      return on_withdrawn(request());
    case PacketKind::credit:
      peers_[from].credit += value_in(header);
      return;
    case PacketKind::call:
      return on_call(peers_[from], request(), value_in(header));
    case PacketKind::payload:
      return on_payload(peers_[from], payload);
  }
}

// A request stays incomplete while a packet of its own is held. Its owner so goes on calling the
// library, and the peer is not left waiting.
void Messenger::post(Peer& peer, const Header& header, const View& payload, Request* request) {
  if (peer.is_lost) return;
  if (peer.held.empty() && link_to(peer).post(header, payload) == Posted::done) {
    if (header.size > peer.limits.instant) await_departure(peer, *request);
    return;
  }

  HeldPacket packet{.header = header, .request = request};
  if (!carries_message(header)) copy(View::of(packet.body.data(), header.size), payload);
  peer.held.push(packet);
  if (request != nullptr) ++request->remaining;
  mark_busy(peer);
}

bool Messenger::is_quiet() const {
  return is_flushed() && reads_.empty() && transport_->is_quiet() &&
         (!remote_ || remote_->is_flushed());
}

void Messenger::mark_busy(Peer& peer) {
  if (!std::exchange(peer.is_listed_as_busy, true)) busy_peers_.push_back(&peer);
}

bool Messenger::flush() {
  bool moved = false;
  std::erase_if(busy_peers_, [&](Peer* peer) {
    moved |= flush_held(*peer);
    if (peer->held.empty()) moved |= flush_streams(*peer);
    moved |= flush_departures(*peer);
    peer->is_listed_as_busy =
        !peer->held.empty() || !peer->streams.empty() || !peer->departures.empty();
    return !peer->is_listed_as_busy;
  });
  return moved;
}

bool Messenger::flush_held(Peer& peer) {
  bool moved = false;
  while (!peer.held.empty()) {
    batch_.clear();
    while (batch_.size() < std::min(peer.held.size(), peer.limits.batch)) {
      const HeldPacket& packet = peer.held[batch_.size()];
      batch_.push_back({packet.header, carries_message(packet.header)
                                           ? packet.request->data
                                           : View::of(packet.body.data(), packet.header.size)});
    }
    const std::size_t posted = link_to(peer).post_some(batch_);
    if (posted == 0) break;
    for (const Packet& packet : std::span{batch_}.first(posted)) {
      Request* const request = peer.held.pop().request;
      if (request == nullptr) continue;
      if (packet.header.size > peer.limits.instant) await_departure(peer, *request);
      settle(*request, 1);
    }
    moved = true;
  }
  return moved;
}

// Otherwise the sender could go off to compute, and leave the receiver with half a message.
void Messenger::await_departure(Peer& peer, Request& send) {
  const std::uint64_t mark = peer.link->mark();
  if (peer.link->has_left(mark)) return;
  peer.departures.push({&send, mark});
  ++send.remaining;
  mark_busy(peer);
}

bool Messenger::flush_departures(Peer& peer) {
  bool moved = false;
  while (!peer.departures.empty() && peer.link->has_left(peer.departures.front().mark)) {
    settle(*peer.departures.pop().send, 1);
    moved = true;
  }
  return moved;
}

void Messenger::settle(Request& request, std::size_t amount) {
  request.remaining -= amount;
  if (request.remaining != 0) return;
  if (request.route != Route::unmeasured) record_route(request);
  complete(request);
}

void Messenger::complete_watched(Request& request) {
  request.is_watched = false;
  watched_.store(watched() - 1, std::memory_order_relaxed);
  RequestListener* const listener = std::exchange(request.listener, nullptr);
  complete(request);
  if (listener != nullptr) listener->on_complete();
}

}  // namespace weft::impl
