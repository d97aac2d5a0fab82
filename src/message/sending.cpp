// The sender's side of the protocols.
#include <algorithm>
#include <bit>

#include "message/messenger.hpp"

namespace weft::impl {
namespace {

// The receiver idles during a stream's first packet and the sender during its last, so a stream
// has several. Much shorter ones would cost more in overhead than they save.
constexpr std::size_t packets_per_stream = 4;
constexpr std::size_t least_packet_size = 4 << 10;

/// The next packet of the first stream, and of each one after a stream that its packet ends.
void batch_next_packets(Peer& peer, std::vector<Packet>& batch) {
  batch.clear();
  std::size_t bytes = 0;
  while (batch.size() < std::min(peer.streams.size(), peer.limits.batch)) {
    const Stream& stream = peer.streams[batch.size()];
    const std::size_t size = std::min(stream.packet_size, stream.end - stream.offset);
    batch.push_back({header_for(PacketKind::data, stream.receiver, stream.offset, size),
                     stream.send->data.part(stream.offset, size)});
    bytes += size;
    if (stream.offset + size != stream.end || bytes >= peer.limits.payload) return;
  }
}

}  // namespace

[[gnu::always_inline]] inline bool Messenger::is_short(const Peer& peer, const View& data) {
  if (data.size <= peer.limits.eager) return true;
  return data.size <= peer.limits.eager_unmapped && !options_.insist_on_single_copy &&
         !pool_.locate(data, peer.process);
}

void Messenger::send(Request& request) {
  if (losses_ != 0 && refuse(request)) [[unlikely]] {
    return;
  }
  Peer& peer = peers_[request.peer];
  request.remaining = 1;
  if (request.mode == SendMode::standard && is_short(peer, request.data) &&
      credit_for(request.data.size) <= peer.credit) {
    const Header header{PacketKind::eager, static_cast<std::uint32_t>(request.data.size),
                        request.key};
    post(peer, header, request.data, &request);
    peer.credit -= credit_for(request.data.size);
    settle(request, 1);
  } else {
    Offer offer = make_offer(peer, request);
    offer.cause = cause_of_offer(peer, request);
    post_offer(PacketKind::offer, request, offer);
    request.is_offered = true;
  }
  // A long burst goes out as it grows, so that the receiver need not wait for its end.
  if (peer.limits.batch > 1 && peer.held.size() == peer.limits.batch) flush_held(peer);
}

void Messenger::cancel_send(Request& request) {
  if (!request.is_offered) return;
  post_offer(PacketKind::withdraw, request, {.sender = request.id});
  if (request.peer == options_.site.self) ++own_withdrawals_;
}

Offer Messenger::make_offer(Peer& peer, Request& send) {
  const View& data = send.data;
  const auto address = reinterpret_cast<RemoteAddress>(data.base);
  if (const std::optional<FileOffset> offset = pool_.locate(data, peer.process)) {
    return {data.size, {address, *offset}, send.id, Offer::Access::mapped};
  }
  if (data.size <= peer.limits.eager || !data.is_contiguous()) {
    return {.size = data.size, .sender = send.id};
  }
  send.exposure = link_to(peer).expose({data.base, data.size}, Direction::read);
  if (send.exposure) return {data.size, send.exposure->where(), send.id, Offer::Access::exposed};
  return {data.size, {address}, send.id, Offer::Access::direct};
}

Offer::Cause Messenger::cause_of_offer(const Peer& peer, const Request& send) {
  if (send.data.size > peer.limits.eager_unmapped || send.mode != SendMode::standard ||
      send.key.traffic() != Traffic::user) {
    return Offer::Cause::needs_receive;
  }
  return credit_for(send.data.size) > peer.credit ? Offer::Cause::no_credit : Offer::Cause::in_pool;
}

void Messenger::post_offer(PacketKind kind, Request& send, const Offer& offer) {
  post(peers_[send.peer], {kind, sizeof offer, send.key}, View::of(&offer, sizeof offer), &send);
}

void Messenger::on_withdrawn(Request& send) {
  send.is_offered = false;
  send.exposure.reset();
  send.status.cancelled = true;
  settle(send, 1);
}

void Messenger::on_answer(Peer& peer, Request& send, const Answer& answer) {
  send.is_offered = false;
  send.exposure.reset();
  if (write_as_asked(peer, send, answer)) {
    post(peer, header_for(PacketKind::written, answer.receiver, answer.length), {}, &send);
  } else if (answer.length != 0) {
    const std::size_t packet_size = std::bit_ceil(answer.length / packets_per_stream);
    peer.streams.push(
        {.send = &send,
         .receiver = answer.receiver,
         .offset = answer.offset,
         .end = answer.offset + answer.length,
         .packet_size = std::min(std::max(packet_size, least_packet_size), peer.limits.payload)});
    ++send.remaining;
    mark_busy(peer);
  }
  if (answer.is_last != 0) settle(send, 1);
}

bool Messenger::write_as_asked(Peer& peer, const Request& send, const Answer& answer) {
  if (answer.address == 0) return false;
  const RemoteAddress start = answer.address + answer.offset;
  const View part = send.data.part(answer.offset, answer.length);
  if (answer.writing == Answer::Writing::attached) {
    return link_to(peer).reaches_memory() && link_to(peer).write(start, {part.base, part.size});
  }
  if (reads_.empty()) pool_.trim();
  std::byte* const target = pool_.reach(peer.process, start, part.size);
  if (target == nullptr) return false;
  pool_.write(target, part, answer.writing);
  return true;
}

bool Messenger::flush_streams(Peer& peer) {
  bool moved = false;
  while (!peer.streams.empty()) {
    batch_next_packets(peer, batch_);
    const std::size_t posted = link_to(peer).post_some(batch_);
    if (posted == 0) break;
    for (const Packet& packet : std::span{batch_}.first(posted)) {
      Stream& stream = peer.streams.front();
      stream.offset += packet.header.size;
      if (stream.offset != stream.end) continue;
      Request& send = *peer.streams.pop().send;
      await_departure(peer, send);
      settle(send, 1);
    }
    moved = true;
  }
  return moved;
}

}  // namespace weft::impl
