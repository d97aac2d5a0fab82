#include "transport/ofi/frame.hpp"

#include <cstring>

namespace weft::impl {
namespace {

// Far more than any provider has in flight. A frame from the past also looks this far ahead.
constexpr std::uint32_t farthest_ahead = 1U << 20;

/// Calls `visit(header, payload)` for each packet. Says whether the packets fill the frame exactly.
bool for_each_packet(std::span<const std::byte> frame, const auto& visit) {
  std::span<const std::byte> rest = frame.subspan(sizeof(FrameHead));
  for (Header header; rest.size() >= sizeof header; rest = rest.subspan(framed_size(header.size))) {
    std::memcpy(&header, rest.data(), sizeof header);
    if (framed_size(header.size) > rest.size()) return false;
    visit(header, rest.subspan(sizeof header, header.size));
  }
  return rest.empty();
}

}  // namespace

std::size_t write_frame(std::byte* frame, const FrameHead& head, std::span<const Packet> packets) {
  std::memcpy(frame, &head, sizeof head);
  std::byte* place = frame + sizeof head;
  for (const auto& [header, payload] : packets) {
    const std::size_t size = framed_size(header.size);
    // Padding is zeroed, so that no stale memory leaves the process.
    std::memset(place + size - 8, 0, 8);
    write_header(place, header);
    copy(View::of(place + sizeof header, header.size), payload);
    place += size;
  }
  return place - frame;
}

// Providers match messages in order, but long messages may go by another protocol and end late.
void Inbox::accept(std::span<const std::byte> frame, PacketSink& sink) {
  FrameHead head;
  if (frame.size() < sizeof head) return drop();
  std::memcpy(&head, frame.data(), sizeof head);
  const std::optional<Process> from = processes_.find({head.job_key, head.source});
  if (!from || !for_each_packet(frame, [](const auto&... /*packet*/) {})) return drop();
  Sender& sender = senders_[*from];
  if (head.sequence != sender.next) [[unlikely]] {
    if (head.sequence - sender.next > farthest_ahead ||
        !sender.early.try_emplace(head.sequence, frame.begin(), frame.end()).second) {
      drop();
    }
    return;
  }
  deliver(*from, frame, sink);
  while (const auto waiting = sender.early.extract(++sender.next)) {
    deliver(*from, waiting.mapped(), sink);
  }
}

void Inbox::deliver(Process from, std::span<const std::byte> frame, PacketSink& sink) {
  for_each_packet(frame, [&](const Header& header, std::span<const std::byte> payload) {
    if (sink.admits(from, header, payload)) {
      sink.deliver(from, header, payload);
    } else {
      drop();
    }
  });
}

}  // namespace weft::impl
