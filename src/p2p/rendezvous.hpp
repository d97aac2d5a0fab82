// The rendezvous protocol: an RTS waits for its receive, and the data moves only then.
#pragma once

#include "endpoint/transfer.hpp"
#include "p2p/packets.hpp"
#include "p2p/request_pool.hpp"

namespace weft::impl {

class Rendezvous final : public Protocol {
 public:
  /// With `insists_on_single_copy`, a message is pipelined only where memory is out of reach.
  Rendezvous(EndpointTable& endpoints, RequestPool& requests, bool insists_on_single_copy);

  /// Sends the RTS.
  void send(Request& send, Endpoint& to, Rts::Cause cause);
  /// Sends a short synchronous message eagerly, with no RTS. The send ends when its CTS arrives.
  void send_with_payload(Request& send, Endpoint& to);
  /// Asks the receiver to drop the RTS, unless that has matched.
  void cancel(Request& send);
  void end_cancelled(Request& send);

  /// For a receive that has matched an RTS, and has its status.
  void receive(Request& receive, Endpoint& from, const Rts& rts);
  /// Sends the CTS for a receive that has matched such a message. The receive is left with 1 to
  /// settle.
  void acknowledge(Request& receive, Endpoint& from, RequestId sender);

 private:
  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  View place_for(Endpoint& from, const Header& header) override;

  // The sender's side.
  RemoteBuffer open_to_receiver(Endpoint& to, Request& send);
  void on_cts(Endpoint& from, const Header& header, Payload payload);
  void on_cancelled(Endpoint& from, const Header& header, Payload payload);

  // The receiver's side.
  bool copy_from_self(Request& receive, const Rts& rts);
  [[nodiscard]] Rts::Advice advice_for(Endpoint& to, std::size_t size) const;
  Scheme choose_scheme(Request& receive, Endpoint& from, Route get, bool is_in_pool,
                       Rts::Advice advice) const;
  void on_got(std::uint64_t request, bool succeeded);
  void send_cts(Request& receive, Cts cts, const RemoteBuffer& target = {});
  void on_data(Endpoint& from, const Header& header, Payload payload);
  void on_fin(Endpoint& from, const Header& header, Payload payload);
  void count_delivered(Request& receive, std::size_t size);

  EndpointTable& endpoints_;
  Router& router_;
  RequestPool& requests_;
  bool insists_on_single_copy_;
  /// Sends whose RTS has had no answer. A failed peer's stay counted, which only misleads a tuner.
  std::size_t open_sends_ = 0;
};

}  // namespace weft::impl
