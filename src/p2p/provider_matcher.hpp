// Has the provider match users' receives, and keeps MPI's order where it cannot take them all.
//
// A provider holds only so many receives, and may stall when messages pile up. So Weft's matcher
// stands behind it, with the messages that drains (wildcard receives) have brought out and a
// backlog of receives:
//
//   messages, oldest first:   Weft's unexpected messages, then those in the provider
//   receives, oldest first:   those in the provider, then the backlog
//
// A receive is never posted behind a drain, which would take its message. Probes look among Weft's
// unexpected messages, and so need nothing of the provider but drains.
#pragma once

#include <cstdint>

#include "p2p/receive_backlog.hpp"
#include "transport/matching_provider.hpp"

namespace weft::impl {

class PointToPoint;

class ProviderMatcher final : MatchSink {
 public:
  ProviderMatcher(PointToPoint& p2p, MatchingProvider& provider);

  /// For a receive that matches no unexpected message.
  void post(Request& receive);
  /// A receive in the backlog is left for the caller to take out of Weft's matcher.
  void cancel(Request& receive);
  /// Brings the provider's unmatched messages to Weft's matcher, in the next polls.
  void fetch_unexpected();

 private:
  Connection& connection_with(Process peer) override;
  void on_matched(std::uint32_t label, Process from, const Header& header,
                  std::span<const std::byte> payload) override;
  void on_returned(std::uint32_t label, bool was_cancelled) override;
  void on_unmatched(Process from, const Header& header,
                    std::span<const std::byte> payload) override;
  void on_polled() override;

  bool try_offload(Request& receive);
  void offload_backlog();
  void steer_drains();

  PointToPoint& p2p_;
  MatchingProvider& provider_;
  /// The users' receives in Weft's matcher.
  ReceiveBacklog backlog_;
  /// For how many more polls draining goes on, whether or not anything needs it.
  int lingering_ = 0;
  bool has_cancelled_drains_ = false;
};

}  // namespace weft::impl
