// Makes any transport as awkward as the interface allows, by a seed: it dawdles, has no room now
// and then, and fails copies, so that the rare paths of the protocols run all the time.
#pragma once

#include <atomic>
#include <memory>

#include "transport/transport.hpp"

namespace weft::impl {

class JitteryTransport final : public Transport {
 public:
  JitteryTransport(std::unique_ptr<Transport> real, std::uint64_t seed)
      : real_{std::move(real)}, throws_{seed << 40} {}

  [[nodiscard]] Connection::Limits limits(Process peer) const override {
    return real_->limits(peer);
  }
  std::unique_ptr<Connection> connect(Process peer) override;
  void forget(Process peer) override { real_->forget(peer); }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights) override {
    return real_->expose(memory, rights);
  }
  [[nodiscard]] bool registers_memory() const override { return real_->registers_memory(); }
  void prepare(std::span<std::byte> memory) override { real_->prepare(memory); }
  MatchingProvider* start_matching() override { return real_->start_matching(); }
  bool poll(PacketSink& sink) override { return !puts_off() && real_->poll(sink); }
  [[nodiscard]] bool is_quiet() const override { return real_->is_quiet(); }
  void count_packets(std::vector<PacketCount>& counts) const override {
    real_->count_packets(counts);
  }
  std::chrono::nanoseconds prepare_to_sleep() override;

 private:
  class JitteryConnection;

  /// Any thread may call this, since several threads share a long copy.
  bool one_in(unsigned times);
  bool puts_off();

  std::unique_ptr<Transport> real_;
  std::atomic<std::uint64_t> throws_;
  /// Nothing will wake this process for what it has put off.
  bool has_put_off_ = false;
};

}  // namespace weft::impl
