// Packets between any processes, over Weft's own sockets. Each context has its own transport.
#pragma once

#include <unordered_map>
#include <vector>

#include "transport/tcp/connector.hpp"
#include "transport/tcp/link.hpp"

namespace weft::impl {

class TcpTransport final : public Transport, tcp::Connector::Owner {
 public:
  /// Publishes its address, so it can be reached after the next fence. It talks to the peers'
  /// transports of the same context.
  TcpTransport(JoinedNetwork& network, int context);

  /// Readable while a poll would find work.
  [[nodiscard]] int wait_descriptor() const { return port_.epoll.descriptor(); }
  /// Nothing that is in flight is waited for, and nothing more is sent or received.
  void close();

  [[nodiscard]] Connection::Limits limits(Process peer) const override;
  std::unique_ptr<Connection> connect(Process peer) override;
  bool poll(PacketSink& sink) override;
  [[nodiscard]] bool is_quiet() const override {
    return port_.full_links == 0 && port_.broken_links == 0;
  }
  void count_packets(std::vector<PacketCount>& counts) const override;
  std::chrono::nanoseconds prepare_to_sleep() override;

 private:
  class TcpConnection;
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool wants(Process peer) const override;
  void on_connected(Process peer, Socket socket) override;
  tcp::Link& link_to(Process peer) { return links_.try_emplace(peer, port_, peer).first->second; }

  bool poll_all(PacketSink& sink);
  bool serve(const epoll_event& ready, PacketSink& sink);
  [[nodiscard]] bool has_timers() const;
  void keep_time();

  tcp::Port port_;
  std::unordered_map<int, tcp::Link> links_;
  /// An entry outlives its link's socket.
  std::vector<tcp::Link*> by_descriptor_;
  /// Empty once the transport is closed.
  std::optional<tcp::Connector> connector_;
  /// The link on which the last so many arrivals came.
  tcp::Link* busiest_ = nullptr;
  unsigned arrivals_ = 0;
  Clock::time_point next_look_;
  StartUpLimit start_up_limit_;
};

}  // namespace weft::impl
