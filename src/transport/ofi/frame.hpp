// What travels in one of the provider's messages: a head, then packets, each a `Header` and its
// payload, padded to eight bytes. Numbers are in the hosts' own byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/wrapping.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

struct FrameHead {
  static constexpr std::uint32_t first_sequence = before_wrap(100);

  std::uint64_t job_key = 0;
  Process source{};
  /// Counts the frames from this source to this destination, and wraps around.
  std::uint32_t sequence = first_sequence;
};

/// Where the provider matches, a tagged message is this head and one packet's payload. The rest of
/// its header is in the match bits.
struct TaggedHead {
  /// In `acknowledged`, for a `MatchWindow::Notice`. No send has this number.
  static constexpr std::uint32_t notice = ~std::uint32_t{0};

  std::uint64_t job_key = 0;
  Process source{};
  /// The number of the send that an acknowledgement is for.
  std::uint32_t acknowledged = 0;
};

/// What a packet with so much payload adds to a frame.
constexpr std::size_t framed_size(std::size_t payload) {
  return sizeof(Header) + (payload + 7) / 8 * 8;
}

/// `frame` must have room. Returns the frame's size.
std::size_t write_frame(std::byte* frame, const FrameHead& head, std::span<const Packet> packets);

/// Nothing for a frame that is not from a rank of this job, or whose packets do not fill it
/// exactly.
std::optional<FrameHead> check_frame(std::span<const std::byte> frame, std::uint64_t job_key,
                                     int job_size);

/// Walks the packets of a frame that has passed `check_frame`.
class FrameReader {
 public:
  explicit FrameReader(std::span<const std::byte> frame)
      : rest_{frame.subspan(sizeof(FrameHead))} {}

  /// False at the end, and before a packet that reaches past it.
  bool next(Header& header, std::span<const std::byte>& payload);
  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace weft::impl
