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

}  // namespace

void Messenger::send(Request& request) {
  Peer& peer = peers_[request.peer];
  request.remaining = 1;
  if (request.mode == SendMode::standard && may_be_eager(peer, request.data.size)) {
    const Header header{PacketKind::eager, static_cast<std::uint32_t>(request.data.size),
                        request.key};
    post(peer, header, request.data, &request);
    peer.credit -= credit_for(request.data.size);
    settle(request, 1);
  } else {
    post_offer(PacketKind::offer, request);
    request.is_offered = true;
  }
}

void Messenger::cancel_send(Request& request) {
  if (request.is_offered) post_offer(PacketKind::withdraw, request);
}

void Messenger::post_offer(PacketKind kind, Request& send) {
  const View& data = send.data;
  const Offer offer{
      .size = data.size,
      .address = data.is_contiguous() ? reinterpret_cast<RemoteAddress>(data.base) : 0,
      .sender = send.id};
  post(peers_[send.peer], {kind, sizeof offer, send.key}, View::of(&offer, sizeof offer), &send);
}

void Messenger::on_withdrawn(Request& send) {
  send.is_offered = false;
  send.status.cancelled = true;
  settle(send, 1);
}

void Messenger::on_answer(Peer& peer, Request& send, const Answer& answer) {
  send.is_offered = false;
  if (answer.address != 0 && link_to(peer).reaches_memory() &&
      link_to(peer).write(answer.address + answer.offset,
                          {send.data.base + answer.offset, answer.length})) {
    post(peer, header_for(PacketKind::written, answer.receiver, answer.length), {}, &send);
  } else if (answer.length != 0) {
    const std::size_t packet_size = std::bit_ceil(answer.length / packets_per_stream);
    peer.streams.push(
        {.send = &send,
         .receiver = answer.receiver,
         .offset = answer.offset,
         .end = answer.offset + answer.length,
         .packet_size = std::min(std::max(packet_size, least_packet_size), limits_.payload)});
    ++send.remaining;
    mark_busy(peer);
  }
  if (answer.is_last) settle(send, 1);
}

bool Messenger::flush_streams(Peer& peer) {
  bool moved = false;
  while (!peer.streams.empty()) {
    Stream& stream = peer.streams.front();
    const std::size_t size = std::min(stream.packet_size, stream.end - stream.offset);
    const Header header = header_for(PacketKind::data, stream.receiver, stream.offset, size);
    if (link_to(peer).post(header, stream.send->data.part(stream.offset, size)) == Posted::retry) {
      break;
    }
    stream.offset += size;
    if (stream.offset == stream.end) settle(*peer.streams.pop().send, 1);
    moved = true;
  }
  return moved;
}

}  // namespace weft::impl
