// Eager messages of several packets. On a network a medium message so saves the round trip of a
// rendezvous, and its data still goes straight to a receive that has been posted.
#pragma once

#include "p2p/flow_control.hpp"

namespace weft::impl {

class EagerStreams final : public Protocol {
 public:
  EagerStreams(EndpointTable& endpoints, RequestPool& requests, FlowControl& flow_control);

  /// Leaves the request open until the data has gone.
  void send(Request& send, Endpoint& to);

  [[nodiscard]] static bool admits_head(Endpoint& from, Payload payload);
  /// The data follows its head at once. It goes to a receive that has its status.
  static void receive(Request& receive, Endpoint& from, std::size_t size);
  /// Or to an unexpected message that has room for it.
  static void keep(UnexpectedMessage& message, Endpoint& from);

  [[nodiscard]] static bool is_arriving(const UnexpectedMessage& message, Endpoint& from) {
    return P2pState::of(from).inflow.message == &message;
  }
  /// Gives a receive that has its status what has come of that message, and the rest as it comes.
  static void take_over(Request& receive, Endpoint& from);

 private:
  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  View place_for(Endpoint& from, const Header& header) override;
  void on_data(Endpoint& from, const Header& header, Payload payload);

  RequestPool& requests_;
  FlowControl& flow_control_;
};

}  // namespace weft::impl
