#pragma once

#include <string>
#include <vector>

#include "transport/ofi/frame.hpp"

namespace weft::impl {

/// Keeps the payloads that it is given, and refuses those that read "refused".
struct Recorder final : PacketSink {
  static std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  bool admits(Process /*from*/, const Header& /*header*/,
              std::span<const std::byte> body) override {
    return text_of(body) != "refused";
  }
  void deliver(Process from, const Header& /*header*/, std::span<const std::byte> body) override {
    payloads.push_back(text_of(body));
    senders.push_back(from);
  }

  std::vector<std::string> payloads;
  std::vector<int> senders;
};

inline Packet packet_of(const std::string& text) {
  return {{.size = static_cast<std::uint32_t>(text.size())}, View::of(text.data(), text.size())};
}

inline std::vector<std::byte> frame_of(const FrameHead& head,
                                       const std::vector<std::string>& texts) {
  std::vector<Packet> packets;
  std::size_t size = sizeof head;
  for (const std::string& text : texts) {
    packets.push_back(packet_of(text));
    size += framed_size(text.size());
  }
  std::vector<std::byte> frame(size);
  frame.resize(write_frame(frame.data(), head, packets));
  return frame;
}

}  // namespace weft::impl
