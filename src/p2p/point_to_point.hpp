// One context's sends and receives: matching, the eager protocol, and the way into the rendezvous.
#pragma once

#include <memory>

#include "endpoint/endpoint_table.hpp"
#include "p2p/eager_streams.hpp"
#include "p2p/flow_control.hpp"
#include "p2p/matcher.hpp"
#include "p2p/provider_matcher.hpp"
#include "p2p/rendezvous.hpp"

namespace weft::impl {

class PointToPoint final : public Protocol, FailureListener {
 public:
  struct Options {
    /// Bounds the eager messages of one sender that a receiver holds. Equal on all ranks.
    std::size_t credit = 0;
    /// Long messages are pipelined only where the peer's memory is out of reach.
    bool insists_on_single_copy = false;
  };

  PointToPoint(EndpointTable& endpoints, const Options& options);
  ~PointToPoint();

  RequestPool& requests() { return requests_; }
  /// Any thread may ask.
  [[nodiscard]] std::size_t async_requests() const { return requests_.count_async(); }
  FlowControl& flow_control() { return flow_control_; }

  /// Sends a short message with no request, if it can go at once.
  [[gnu::always_inline]] bool try_send(Process destination, const Envelope& envelope,
                                       const View& data) {
    Endpoint& to = endpoints_[destination];
    P2pState& receiver = P2pState::of(to);
    if (!flow_control_.allows(receiver, data.size) ||
        !to.try_send({PacketKind::eager, 0, envelope}, data)) {
      return false;
    }
    FlowControl::spend(receiver, data.size);
    return true;
  }

  enum class Look : std::uint8_t { received, nothing_yet, needs_request };
  /// Receives with no request, if the message is the next packet in its sender's channel and
  /// nothing else waits to be matched. `key` names its source.
  [[gnu::always_inline]] Look try_receive(Endpoint& from, const Envelope& key, const View& data,
                                          Status& status) {
    ChannelReader* const channel = from.incoming();
    if (channel == nullptr || !matcher_.is_empty()) return Look::needs_request;
    if (!channel->has_packet()) return Look::nothing_yet;
    const Header& next = channel->header();
    const Envelope& found = next.envelope;
    if (next.kind != PacketKind::eager || found.context_id != key.context_id ||
        (found.tag != key.tag && key.tag != Envelope::open_tag) || next.size > data.size) {
      return Look::needs_request;
    }
    const Bytes size{next.size};
    status.source = key.source;
    status.tag = Tag{static_cast<int>(found.tag)};
    status.bytes = size;
    status.cancelled = false;
    channel->take([&](const Header& /*header*/, Payload payload) __attribute__((always_inline)) {
      copy_inline(data, View::of(payload.data(), payload.size()));
    });
    flow_control_.free(from, size);
    return Look::received;
  }

  // These take an active request with `key` and `data`, and for a send `peer` and `mode`.
  void send(Request& request);
  void receive(Request& request) {
    if (UnexpectedMessage* const message = matcher_.find_unexpected(request.key)) {
      matcher_.remove(*message);
      receive_unexpected(request, *message);
    } else if (has_failures_ && refuse(request)) [[unlikely]] {
      return;
    } else if (provider_matcher_) [[unlikely]] {
      provider_matcher_->post(request);
    } else {
      matcher_.post(request);
    }
  }
  void cancel_send(Request& request);
  /// True until polling has settled whether a send to this same rank is cancelled.
  [[nodiscard]] bool is_cancelling_to_itself() const { return own_cancellations_ != 0; }
  void cancel_receive(Request& request);

  /// The message that a receive with this key would get, or null.
  UnexpectedMessage* peek(const Envelope& key) {
    UnexpectedMessage* const message = matcher_.find_unexpected(key);
    if (message == nullptr && provider_matcher_) provider_matcher_->fetch_unexpected();
    return message;
  }
  /// Takes a peeked message out of matching, for `receive_unexpected`.
  void claim(UnexpectedMessage& message) { matcher_.remove(message); }
  /// Claims the message that a receive with this key would get, if its data is still to be fetched.
  UnexpectedMessage* claim_rts(const Envelope& key);
  void receive_unexpected(Request& request, UnexpectedMessage& message);

  /// For the end of the job: users' receives that have not matched yet never will, nor end.
  void stop_matching();

  /// Whether any loss or revocation has been reviewed.
  [[nodiscard]] bool has_failures() const { return has_failures_; }
  /// Fails the requests that the losses and revocations so far have made hopeless.
  void review_requests();
  /// The loss that ends a wait for a user's message with this key, or null. A wildcard cannot tell
  /// whether it needed a lost rank, so each loss that is not acknowledged ends it.
  std::exception_ptr take_loss_for(const Envelope& key, CommunicatorBase& communicator) const;
  /// The unacknowledged loss that interrupts a wildcard receive which stays posted, or null.
  [[nodiscard]] std::exception_ptr interruption_of(const Request& receive) const;
  /// Fails that receive after all.
  void give_up_interrupted(Request& receive);
  /// Frees the eager messages of a failed communicator that has ended.
  void drop_unexpected(CommunicatorId id);

 private:
  friend ProviderMatcher;

  /// Nothing for a message that goes eagerly.
  std::optional<Rts::Cause> cause_of_rendezvous(Endpoint& to, const Request& send);
  void unpost(Request& receive);

  bool admits(Endpoint& from, const Header& header, Payload payload) override;
  template <auto Handler>
  void with_local_source(Endpoint& from, const Header& header, Payload payload);
  void on_eager(Endpoint& from, const Header& header, Payload payload);
  void on_eager_sync(Endpoint& from, const Header& header, Payload payload);
  void on_eager_head(Endpoint& from, const Header& header, Payload payload);
  void on_rts(Endpoint& from, const Header& header, Payload payload);
  void on_cancel(Endpoint& from, const Header& header, Payload payload);
  /// For an eager packet or an RTS that has been matched elsewhere.
  void receive_packet(Request& receive, Process from, const Header& header, Payload payload);
  void receive_eager(Request& receive, Endpoint& from, const Envelope& envelope, Payload payload);
  void receive_eager_sync(Request& receive, Endpoint& from, const Envelope& envelope,
                          Payload payload, RequestId sender);
  void receive_arriving(Request& receive, Endpoint& from, const UnexpectedMessage& message);
  void receive_rts(Request& receive, Endpoint& from, const Envelope& envelope, const Rts& rts);

  // failures.cpp
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;
  void review(Request& request);
  [[nodiscard]] bool outlasts_loss(const Request& request) const;
  [[nodiscard]] std::exception_ptr loss_for(const Envelope& key,
                                            const CommunicatorBase& communicator) const;
  [[nodiscard]] std::exception_ptr loss_for(const Request& request) const;
  /// Fails a request that has not begun if it is hopeless, and says whether it did.
  [[gnu::cold]] bool refuse(Request& request);

  EndpointTable& endpoints_;
  bool insists_on_single_copy_;
  RequestPool requests_;
  UnexpectedPool unexpected_;
  Matcher matcher_;
  FlowControl flow_control_;
  EagerStreams streams_{endpoints_, requests_, flow_control_};
  Rendezvous rendezvous_;
  /// Null where Weft matches.
  std::unique_ptr<ProviderMatcher> provider_matcher_;
  std::size_t own_cancellations_ = 0;
  std::size_t reviewed_losses_ = 0;
  bool has_failures_ = false;
};

/// The status of a receive that takes all of this message.
inline Status status_of(const Envelope& envelope, std::size_t size) {
  return {envelope.source, Tag{static_cast<int>(envelope.tag)}, Bytes{size}};
}

}  // namespace weft::impl
