#include "transport/fabric/outbox.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

// For each peer, so that one which has stopped reading holds up no other.
constexpr std::uint64_t buffers_in_flight = 16;

}  // namespace

Outbox::Outbox(Endpoint& endpoint, std::size_t frame_size)
    : endpoint_{endpoint},
      frame_size_{frame_size},
      short_frame_(std::min(endpoint.domain().info().tx_attr->inject_size, frame_size)) {}

std::size_t Outbox::send(Addressee& to, const FrameHead& head, std::span<const Packet> packets) {
  std::size_t size = sizeof head;
  std::size_t count = 0;
  while (count < packets.size() && size + framed_size(packets[count].header.size) <= frame_size_) {
    size += framed_size(packets[count++].header.size);
  }
  packets = packets.first(count);

  ssize_t result = 0;
  if (size <= short_frame_.size()) {
    write_frame(short_frame_.data(), head, packets);
    result = ::fi_inject(endpoint_.transmitter(), short_frame_.data(), size, to.address);
  } else if (to.posted - to.departed < buffers_in_flight) {
    result = post(to, head, packets);
  } else {
    return 0;
  }
  if (result == 0) return count;
  if (result != -FI_EAGAIN) to.on_lost(static_cast<int>(-result));
  endpoint_.note_refusal();
  return 0;
}

ssize_t Outbox::post(Addressee& to, const FrameHead& head, std::span<const Packet> packets) {
  Send& send = sends_.take(*this);
  send.to = &to;
  std::byte* const frame = send.buffer.bytes.get();
  const ssize_t result =
      ::fi_send(endpoint_.transmitter(), frame, write_frame(frame, head, packets),
                send.buffer.registration.descriptor(), to.address, send.context());
  if (result == 0) {
    ++to.posted;
  } else {
    sends_.give_back(send);
  }
  return result;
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
