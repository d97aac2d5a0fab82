// Copies from and to a peer's private memory that the peer makes as it polls, through the channels.
// That can be many times faster than CMA, but the peer may be computing. So the origin takes back
// what the peer has not begun within a few microseconds, and copies that by CMA.
//
// In a `copy_read` or `copy_write` the id is a serial, and the value an address. A read has its
// length in the envelope's source. A write, and the `copy_done` that answers a read, have data.
// Whoever moves the channel's `claimed_copy` up to a packet's serial makes that copy.
#pragma once

#include <optional>
#include <vector>

#include "base/queue.hpp"
#include "endpoint/endpoint_table.hpp"
#include "endpoint/scheme.hpp"

namespace weft::impl {

class AssistedCopies final : public Protocol, FailureListener {
 public:
  struct Copy {
    Direction direction{};
    View local;
    RemoteAddress remote = 0;
    Completion done;
    /// How many bytes have been asked for, and how many the peer has copied.
    std::size_t asked = 0;
    std::size_t made = 0;
  };

  explicit AssistedCopies(EndpointTable& endpoints);

  /// Whether the peer has polled since a copy was last taken back from it.
  bool may_ask(Endpoint& peer);
  /// Needs `may_ask`, and CMA to be allowed. The completion is called from a poll.
  void start(Endpoint& peer, const Copy& copy);
  /// Called by each poll while copies are open. Says whether it has taken any back.
  bool watch();

  WorkTuner& tuner_for(Endpoint& peer) { return state_of(peer).tuner; }

 private:
  using Clock = std::chrono::steady_clock;

  struct State final : PeerState {
    static constexpr ProtocolId protocol = ProtocolId::copies;

    explicit State(Endpoint& endpoint) : peer{endpoint} {}

    Endpoint& peer;
    /// Null until a copy has been asked of the peer.
    ChannelWriter* channel = nullptr;
    /// The peer answers in order. The first `fully_asked` need no further packets.
    Queue<Copy> open;
    std::size_t fully_asked = 0;
    /// When the first of them came to the front.
    Clock::time_point first_began;
    std::size_t bytes_in_flight = 0;
    std::uint32_t last_asked = 0;
    std::uint32_t last_answered = 0;
    bool is_watched = false;
    /// Polls since the last answer, and the time of the first that read the clock.
    std::uint32_t polls = 0;
    Clock::time_point waiting_since;
    /// The channel's mark when copies were taken back, until the peer has read that far.
    std::optional<std::uint32_t> away_at;
    WorkTuner tuner;
  };

  static State& state_of(Endpoint& peer) { return peer.state<State>(peer); }
  static void time_first(State& state);
  static void ask(State& state);
  static bool is_overdue(State& state);
  static bool take_back(State& state);

  bool admits(Endpoint& /*from*/, const Header& /*header*/, Payload /*payload*/) override {
    return false;  // only processes of one node assist each other
  }
  void on_request(Endpoint& from, const Header& header, Payload payload);
  void on_done(Endpoint& from, const Header& header, Payload payload);
  void on_peer_failed(Process peer, const std::exception_ptr& error) override;

  EndpointTable& endpoints_;
  std::vector<State*> watched_;
};

}  // namespace weft::impl
