// The connection to one peer whose provider matches. Users' messages go under match bits. Weft's
// own packets, whose envelopes would not fit there, stay in untagged frames.
#pragma once

#include <optional>

#include "transport/match_layout.hpp"
#include "transport/ofi/fabric_connection.hpp"
#include "transport/ofi/match_window.hpp"

namespace weft::impl {

class TaggedPort;

class TaggedConnection final : public FabricConnection {
 public:
  TaggedConnection(TaggedPort& tagged, FabricPort& port, Process peer)
      : FabricConnection{port, peer}, tagged_{tagged} {}

  Posted post(const Header& header, const View& payload) override;
  std::size_t post_some(std::span<const Packet> packets) override;

  /// Nothing once this rank is leaving, for a peer that it never knew.
  std::optional<fi_addr_t> find_address();

  // What has come from the peer.
  void count_taken(MatchProtocol protocol);
  void accept(const MatchWindow::Notice& notice);

  /// For a connection that the port has enlisted. Sends the notice that is due, and says whether
  /// the connection must stay listed.
  bool tend();
  [[nodiscard]] bool needs_draining() const { return window_.needs_draining(); }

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
