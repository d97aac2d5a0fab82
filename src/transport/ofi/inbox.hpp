// Turns the frames that a network brings into packets: checked, and in each sender's order.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "transport/ofi/frame.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

class Inbox {
 public:
  Inbox(std::uint64_t job_key, int job_size) : job_key_{job_key}, job_size_{job_size} {}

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

  std::uint64_t job_key_;
  int job_size_;
  std::unordered_map<int, Sender> senders_;
  std::uint64_t dropped_ = 0;
};

}  // namespace weft::impl
