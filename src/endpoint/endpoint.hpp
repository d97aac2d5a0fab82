// The one way to reach a peer from a context. All protocols share its connection and its backlog.
#pragma once

#include <array>
#include <memory>

#include "endpoint/backlog.hpp"
#include "endpoint/burst.hpp"
#include "transport/shm/channel.hpp"

namespace weft::impl {

class EndpointTable;

/// What one protocol keeps for one peer.
class PeerState {
 public:
  virtual ~PeerState() = default;
};

enum class ProtocolId : std::uint8_t { p2p, rma_origin, rma_target, messages, copies };

/// How a send has ended when its call returns.
enum class Sent : bool {
  later,    ///< its completion will be called, or has just been
  at_once,  ///< it needs nothing more, and its completion is not called
};

class Endpoint {
 public:
  Endpoint(EndpointTable& table, Process peer, const Connection::Limits& limits, bool is_in_node)
      : table_{table}, peer_{peer}, limits_{limits}, is_in_node_{is_in_node} {}

  [[nodiscard]] Process peer() const { return peer_; }
  [[nodiscard]] const Connection::Limits& limits() const { return limits_; }
  /// Whether the peer is reached through the node's shared memory.
  [[nodiscard]] bool is_in_node() const { return is_in_node_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] bool has_backlog() const { return !backlog_.is_empty(); }
  /// Made on first use.
  Connection& connection() {
    if (!connection_) [[unlikely]] {
      connect();
    }
    return *connection_;
  }

  /// The channel from the peer in shared memory, or null.
  ChannelReader* incoming() {
    if (incoming_ == nullptr) [[unlikely]] {
      find_incoming();
    }
    return incoming_;
  }

  template <class State>
  [[nodiscard]] bool has_state() const {
    return states_[static_cast<std::size_t>(State::protocol)] != nullptr;
  }
  /// A protocol's state for this peer. On first use it is made from these arguments.
  template <class State, class... Arguments>
  State& state(Arguments&&... arguments) {
    std::unique_ptr<PeerState>& slot = states_[static_cast<std::size_t>(State::protocol)];
    if (!slot) [[unlikely]] {
      slot = std::make_unique<State>(std::forward<Arguments>(arguments)...);
    }
    return static_cast<State&>(*slot);
  }

  /// Sends a packet in the priority lane, but only if the send completes at once.
  [[gnu::always_inline]] bool try_send(Header header, const View& payload) {
    header.size = static_cast<std::uint32_t>(payload.size);
    return payload.size < limits_.inject_below && try_post(header, payload);
  }
  /// Sends a packet in the priority lane. To a failed peer, it is dropped at once.
  Sent send(Header header, const View& payload, Completion done = {});
  /// Sends a short packet and the stream that follows it, in the priority lane and together if the
  /// connection can. The stream's completion is always called.
  void send_with_stream(const Header& header, const View& payload, const PendingSend& stream);

  /// Adds to the bulk lane. It goes with the next `push` or poll, and its completion is always
  /// called.
  Backlog::Number add_bulk(const PendingSend& send);
  /// Posts what has been added, unless the connection was full when it was last tried.
  void push();
  [[nodiscard]] bool is_pending(Backlog::Number send) const { return backlog_.is_pending(send); }
  void replace(Backlog::Number send, const Header& header) { backlog_.replace(send, header); }

 private:
  friend EndpointTable;

  [[gnu::always_inline]] bool try_post(const Header& header, const View& payload) {
    if (clear_channel_ != nullptr) [[likely]] {
      return clear_channel_->post(header, payload) == Posted::done;
    }
    return try_connection(Header{header}, View{payload});
  }
  bool try_connection(const Header& header, const View& payload);
  bool is_held_back(std::size_t size);
  void connect();
  void find_incoming();
  void mark_busy();
  bool flush();
  void fail();

  EndpointTable& table_;
  Process peer_;
  Connection::Limits limits_;
  bool is_in_node_;
  bool has_failed_ = false;
  bool is_listed_as_busy_ = false;
  /// The last flush has left sends behind.
  bool is_full_ = false;
  /// Null also while the priority lane has sends, and after a failure.
  ChannelWriter* clear_channel_ = nullptr;
  ChannelReader* incoming_ = nullptr;
  std::unique_ptr<Connection> connection_;
  std::array<std::unique_ptr<PeerState>, 5> states_;
  Backlog backlog_;
  Burst burst_;
};

}  // namespace weft::impl
