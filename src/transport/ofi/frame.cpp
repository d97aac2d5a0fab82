#include "transport/ofi/frame.hpp"

#include <cstring>

namespace weft::impl {

std::size_t write_frame(std::byte* frame, const FrameHead& head, std::span<const Packet> packets) {
  std::memcpy(frame, &head, sizeof head);
  std::byte* place = frame + sizeof head;
  for (const auto& [header, payload] : packets) {
    const std::size_t size = framed_size(header.size);
    // Padding is zeroed, so that no stale memory leaves the process.
    std::memset(place + size - 8, 0, 8);
    std::memcpy(place, &header, sizeof header);
    std::memset(place + sizeof header.kind, 0, offsetof(Header, size) - sizeof header.kind);
    copy(View::of(place + sizeof header, header.size), payload);
    place += size;
  }
  return place - frame;
}

std::optional<FrameHead> check_frame(std::span<const std::byte> frame, std::uint64_t job_key,
                                     int job_size) {
  FrameHead head;
  if (frame.size() < sizeof head) return {};
  std::memcpy(&head, frame.data(), sizeof head);
  if (head.job_key != job_key || head.source < 0 || head.source >= job_size) return {};
  FrameReader reader{frame};
  Header header;
  for (std::span<const std::byte> payload; !reader.is_at_end();) {
    if (!reader.next(header, payload)) return {};
  }
  return head;
}

bool FrameReader::next(Header& header, std::span<const std::byte>& payload) {
  if (rest_.size() < sizeof header) return false;
  std::memcpy(&header, rest_.data(), sizeof header);
  if (framed_size(header.size) > rest_.size()) return false;
  payload = rest_.subspan(sizeof header, header.size);
  rest_ = rest_.subspan(framed_size(header.size));
  return true;
}

}  // namespace weft::impl
