#include "transport/ofi/outbox.hpp"

#include <rdma/fi_tagged.h>

#include <algorithm>
#include <cstring>

namespace weft::impl {
namespace {

// For each peer, so that a peer which has stopped reading holds up no other.
constexpr std::uint64_t buffers_in_flight = 16;

}  // namespace

Outbox::Outbox(OfiEndpoint& endpoint, std::size_t frame_size)
    : endpoint_{endpoint},
      frame_size_{frame_size},
      short_frame_(std::min(endpoint.domain().info().tx_attr->inject_size, frame_size)) {}

template <class Write, class Inject, class Post>
bool Outbox::transmit(Addressee& to, std::size_t size, Write write, Inject inject, Post post) {
  ssize_t result = 0;
  if (size <= short_frame_.size()) {
    write(short_frame_.data());
    result = inject(short_frame_.data());
  } else if (to.posted - to.departed < buffers_in_flight) {
    Send& send = sends_.take(*this);
    send.to = &to;
    write(send.buffer.bytes.get());
    result = post(send.buffer.bytes.get(), send.buffer.registration.descriptor(), send.context());
    if (result == 0) {
      ++to.posted;
    } else {
      sends_.give_back(send);
    }
  } else {
    return false;
  }
  if (result == 0) return true;
  if (result != -FI_EAGAIN) to.on_lost(static_cast<int>(-result));
  endpoint_.note_refusal();
  return false;
}

std::size_t Outbox::send(Addressee& to, const FrameHead& head, std::span<const Packet> packets) {
  std::size_t size = sizeof head;
  std::size_t count = 0;
  while (count < packets.size() && size + framed_size(packets[count].header.size) <= frame_size_) {
    size += framed_size(packets[count++].header.size);
  }
  packets = packets.first(count);

  fid_ep* const endpoint = endpoint_.transmitter();
  const bool is_sent = transmit(
      to, size, [&](std::byte* frame) { write_frame(frame, head, packets); },
      [&](std::byte* frame) { return ::fi_inject(endpoint, frame, size, to.address); },
      [&](std::byte* frame, void* descriptor, void* context) {
        return ::fi_send(endpoint, frame, size, descriptor, to.address, context);
      });
  return is_sent ? count : 0;
}

bool Outbox::send_tagged(Addressee& to, const MatchBits& bits, const TaggedHead& head,
                         const View& payload) {
  const std::size_t size = sizeof head + payload.size;
  fid_ep* const endpoint = endpoint_.transmitter();
  return transmit(
      to, size,
      [&](std::byte* frame) {
        std::memcpy(frame, &head, sizeof head);
        copy(View::of(frame + sizeof head, payload.size), payload);
      },
      [&](std::byte* frame) {
        return bits.data
                   ? ::fi_tinjectdata(endpoint, frame, size, *bits.data, to.address, bits.bits)
                   : ::fi_tinject(endpoint, frame, size, to.address, bits.bits);
      },
      [&](std::byte* frame, void* descriptor, void* context) {
        return bits.data
                   ? ::fi_tsenddata(endpoint, frame, size, descriptor, *bits.data, to.address,
                                    bits.bits, context)
                   : ::fi_tsend(endpoint, frame, size, descriptor, to.address, bits.bits, context);
      });
}

Outbox::Send::Send(Outbox& owner)
    : outbox{owner}, buffer{owner.endpoint_.make_buffer(owner.frame_size_, FI_SEND)} {}

void Outbox::Send::on_done(const fi_cq_tagged_entry& /*completion*/) {
  ++to->departed;
  outbox.sends_.give_back(*this);
}

void Outbox::Send::on_failed(int error) {
  to->on_lost(error);
  on_done({});
}

}  // namespace weft::impl
