// Shared memory inside the node and a network beyond it, as one transport.
#pragma once

#include <chrono>
#include <memory>

#include "process/group.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// Polling the network may cost a system call. So the network is polled each time only while it has
/// been busy of late, and otherwise at intervals.
class MixedTransport final : public Transport {
 public:
  MixedTransport(Group node, std::unique_ptr<Transport> local, std::unique_ptr<Transport> network)
      : node_{std::move(node)}, local_{std::move(local)}, network_{std::move(network)} {}

  [[nodiscard]] Connection::Limits limits(Process peer) const override {
    return to(peer).limits(peer);
  }
  std::unique_ptr<Connection> connect(Process peer) override { return to(peer).connect(peer); }
  ChannelReader* channel_from(Process peer) override { return local_->channel_from(peer); }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights) override {
    return network_->expose(memory, rights);
  }
  [[nodiscard]] bool registers_memory() const override { return network_->registers_memory(); }
  void prepare(std::span<std::byte> memory) override { network_->prepare(memory); }
  bool poll(PacketSink& sink) override;
  [[nodiscard]] bool is_quiet() const override { return network_->is_quiet(); }
  void count_packets(std::vector<PacketCount>& counts) const override {
    network_->count_packets(counts);
  }
  std::chrono::nanoseconds prepare_to_sleep() override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Transport& to(Process peer) const {
    return node_.contains(peer) ? *local_ : *network_;
  }

  Group node_;
  std::unique_ptr<Transport> local_;
  std::unique_ptr<Transport> network_;
  Clock::time_point next_look_;
  Clock::time_point busy_until_;
  /// How many more receives the node may serve before the network is polled again.
  int local_turns_ = 0;
};

}  // namespace weft::impl
