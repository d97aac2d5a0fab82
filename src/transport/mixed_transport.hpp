// Two transports as one: shared memory and the job's network, or all that a job has and the network
// to other jobs.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "transport/transport.hpp"

namespace weft::impl {

/// Polling the network may cost a system call. So the network is polled each time only while it has
/// been busy of late, and otherwise at intervals.
class MixedTransport final : public Transport {
 public:
  using IsLocal = std::function<bool(Process)>;
  /// Whether `local` reaches any process but this one.
  enum class Neighbours : bool { none, some };

  MixedTransport(IsLocal is_local, std::unique_ptr<Transport> local,
                 std::unique_ptr<Transport> network, Neighbours neighbours = Neighbours::some)
      : is_local_{std::move(is_local)},
        local_{std::move(local)},
        network_{std::move(network)},
        neighbours_{neighbours} {}

  [[nodiscard]] Connection::Limits limits(Process peer) const override {
    return to(peer).limits(peer);
  }
  std::unique_ptr<Connection> connect(Process peer) override { return to(peer).connect(peer); }
  ChannelReader* channel_from(Process peer) override { return local_->channel_from(peer); }
  void forget(Process peer) override { local_->forget(peer); }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights) override {
    return registrar().expose(memory, rights);
  }
  [[nodiscard]] bool registers_memory() const override { return registrar().registers_memory(); }
  void prepare(std::span<std::byte> memory) override { registrar().prepare(memory); }
  bool poll(PacketSink& sink) override;
  [[nodiscard]] bool is_quiet() const override {
    return local_->is_quiet() && network_->is_quiet();
  }
  void count_packets(std::vector<PacketCount>& counts) const override {
    local_->count_packets(counts);
    network_->count_packets(counts);
  }
  std::chrono::nanoseconds prepare_to_sleep() override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] Transport& to(Process peer) const { return is_local_(peer) ? *local_ : *network_; }
  [[nodiscard]] Transport& registrar() const {
    return local_->registers_memory() ? *local_ : *network_;
  }

  IsLocal is_local_;
  std::unique_ptr<Transport> local_;
  std::unique_ptr<Transport> network_;
  Neighbours neighbours_;
  Clock::time_point next_look_;
  Clock::time_point busy_until_;
  /// How many more receives the node may serve before the network is polled again.
  int local_turns_ = 0;
};

}  // namespace weft::impl
