// Moves packets: hands those that arrive to their handlers, and holds those that cannot go yet.
#include "message/messenger.hpp"

#include <algorithm>

namespace weft::impl {

Messenger::Messenger(std::unique_ptr<Transport> transport, const Options& options)
    : transport_{std::move(transport)},
      limits_{transport_->limits()},
      options_{options},
      peers_{options.job_size, options.credit},
      payloads_{std::pmr::pool_options{.largest_required_pool_block = limits_.eager}} {}

Messenger::~Messenger() = default;

void Messenger::deliver(Process from, const Header& header, std::span<const std::byte> payload) {
  if (header.kind == PacketKind::eager) [[likely]] {
    return on_eager(from, header.envelope, payload);
  }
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
      return settle(request(), payload.size());
    case PacketKind::written:
      return settle(request(), value_in(header));
    case PacketKind::withdrawn:
      return on_withdrawn(request());
    case PacketKind::credit:
      peers_[from].credit += value_in(header);
      return;
  }
}

// A request stays incomplete while a packet of its own is held. Its owner so goes on calling the
// library, and the peer is not left waiting.
void Messenger::post(Peer& peer, const Header& header, const View& payload, Request* request) {
  if (peer.held.empty() && link_to(peer).post(header, payload) == Posted::done) return;

  HeldPacket packet{.header = header, .request = request};
  if (header.kind != PacketKind::eager) copy(View::of(packet.body.data(), header.size), payload);
  peer.held.push(packet);
  if (request != nullptr) ++request->remaining;
  mark_busy(peer);
}

void Messenger::mark_busy(Peer& peer) {
  if (!std::exchange(peer.is_listed_as_busy, true)) busy_peers_.push_back(&peer);
}

bool Messenger::flush() {
  bool moved = false;
  std::erase_if(busy_peers_, [&](Peer* peer) {
    moved |= flush_held(*peer);
    if (peer->held.empty()) moved |= flush_streams(*peer);
    peer->is_listed_as_busy = !peer->held.empty() || !peer->streams.empty();
    return !peer->is_listed_as_busy;
  });
  return moved;
}

bool Messenger::flush_held(Peer& peer) {
  bool moved = false;
  while (!peer.held.empty()) {
    const HeldPacket& packet = peer.held.front();
    const View payload = packet.header.kind == PacketKind::eager
                             ? packet.request->data
                             : View::of(packet.body.data(), packet.header.size);
    if (link_to(peer).post(packet.header, payload) == Posted::retry) break;
    if (Request* const request = peer.held.pop().request) settle(*request, 1);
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

}  // namespace weft::impl
