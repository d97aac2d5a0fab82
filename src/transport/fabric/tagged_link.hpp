// The way to one peer whose provider matches. Users' messages go under match bits. Weft's own
// packets, whose envelopes would not fit there, stay in untagged frames.
#pragma once

#include <optional>

#include "transport/fabric/fabric_link.hpp"
#include "transport/fabric/match_window.hpp"
#include "transport/match_layout.hpp"

namespace weft::impl {

class TaggedPort;

class TaggedLink final : public FabricLink {
 public:
  TaggedLink(TaggedPort& tagged, FabricPort& port, Process peer)
      : FabricLink{port, peer}, tagged_{tagged} {}

  Posted post(const Header& header, const View& payload) override;
  std::size_t post_some(std::span<const Packet> packets) override;

  /// Nothing once this rank is leaving, for a peer that it never knew.
  std::optional<fi_addr_t> find_address();

  // What has come from the peer.
  void count_taken(MatchProtocol protocol);
  void accept(const MatchWindow::Notice& notice);

  /// For a link that the port has enlisted. Sends the notice that is due, and says whether the
  /// link must stay listed.
  bool tend();
  [[nodiscard]] bool needs_sweeping() const { return window_.needs_sweeping(); }

 private:
  bool post_message(MatchProtocol protocol, const Packet& packet);
  bool transmit(const MatchBits& bits, std::uint32_t acknowledged, const View& payload);
  void send_notice();
  void follow_window();

  TaggedPort& tagged_;
  MatchWindow window_;
  bool is_listed_ = false;
};

}  // namespace weft::impl
