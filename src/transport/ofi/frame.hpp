// What travels in one of the provider's messages: a head, then packets, each a `Header` and its
// payload, padded to eight bytes. Numbers are in the hosts' own byte order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/integers.hpp"
#include "process/process_table.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

struct FrameHead {
  static constexpr std::uint32_t first_sequence = before_wrap(100);

  /// The two halves of the sender's `ProcessName`.
  JobKey job_key = 0;
  Rank source{};
  /// Counts the frames from this source to this destination, and wraps around.
  std::uint32_t sequence = first_sequence;
};

/// Where the provider matches, a tagged message is this head and one packet's payload. The rest of
/// its header is in the match bits.
struct TaggedHead {
  /// In `acknowledged`, for a `MatchWindow::Notice`. No send has this number.
  static constexpr std::uint32_t notice = ~std::uint32_t{0};

  /// The two halves of the sender's `ProcessName`.
  JobKey job_key = 0;
  Rank source{};
  /// The number of the send that an acknowledgement is for.
  std::uint32_t acknowledged = 0;
};

/// What a packet with so much payload adds to a frame.
constexpr std::size_t framed_size(std::size_t payload) {
  return sizeof(Header) + (payload + 7) / 8 * 8;
}

/// `frame` must have room. Returns the frame's size.
std::size_t write_frame(std::byte* frame, const FrameHead& head, std::span<const Packet> packets);

/// Turns the frames that a network brings into packets: checked, and in each sender's order.
class Inbox {
 public:
  /// A frame from outside the table is dropped for good, so two jobs meet before either sends.
  explicit Inbox(const ProcessTable& table) : processes_{table} {}

  /// Takes any bytes. A frame that has overtaken an earlier one is copied and waits for it.
  void accept(std::span<const std::byte> frame, PacketSink& sink);

  /// Counts a tagged message, which comes outside any frame.
  void count(Process from) { ++senders_[from].others; }
  void count_packets(std::vector<PacketCount>& counts) const {
    for (const auto& [peer, sender] : senders_)
      counts.push_back({peer, 0, sender.next - FrameHead::first_sequence + sender.others});
  }

  void drop() { ++dropped_; }
  /// How many frames and packets were not to be trusted.
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  struct Sender {
    std::uint32_t next = FrameHead::first_sequence;
    std::uint32_t others = 0;
    std::map<std::uint32_t, std::vector<std::byte>> early;
  };

  void deliver(Process from, std::span<const std::byte> frame, PacketSink& sink);

  const ProcessTable& processes_;
  std::unordered_map<int, Sender> senders_;
  std::uint64_t dropped_ = 0;
};

}  // namespace weft::impl
