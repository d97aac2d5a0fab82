// Packets between any processes, over libfabric. Each context has its own transport.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "transport/ofi/fabric_connection.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/tagged_port.hpp"

namespace weft::impl {

class FabricTransport final : public Transport {
 public:
  /// Publishes its endpoint, so it can be reached after the next fence. It talks to the peers'
  /// transports of the same context.
  FabricTransport(Fabric& fabric, int context);
  /// Nothing that is in flight is waited for. No connection may be used afterwards.
  ~FabricTransport() override { endpoint_.close(); }

  [[nodiscard]] OfiEndpoint& endpoint() { return endpoint_; }

  [[nodiscard]] Connection::Limits limits(Process peer) const override;
  std::unique_ptr<Connection> connect(Process peer) override;
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Rights rights) override {
    return transfers_.expose(memory, rights);
  }
  [[nodiscard]] bool registers_memory() const override {
    return domain_.device().has_remote_memory;
  }
  void prepare(std::span<std::byte> memory) override { transfers_.prepare(memory); }
  MatchingProvider* start_matching() override;
  bool poll(PacketSink& sink) override;
  [[nodiscard]] bool is_quiet() const override { return transfers_.is_idle(); }
  void count_packets(std::vector<PacketCount>& counts) const override;
  std::chrono::nanoseconds prepare_to_sleep() override;

 private:
  struct Receive final : Operation {
    explicit Receive(FabricTransport& owner);
    void on_done(const fi_cq_tagged_entry& completion) override;
    void on_failed(int error) override;

    FabricTransport& transport;
    FrameBuffer buffer;
  };

  void post_receives();
  void report_drops();
  [[nodiscard]] bool may_hang_on_buffer() const;
  void check_silent_transfers();
  void end_if_buffer_is_bad(Transfers::Buffers buffers);

  Fabric& fabric_;
  Domain domain_;
  OfiEndpoint endpoint_;
  std::size_t frame_size_;
  Inbox inbox_;
  Outbox outbox_;
  Transfers transfers_;
  FabricPort port_;
  /// Null where Weft matches.
  std::unique_ptr<TaggedPort> tagged_;
  std::deque<Receive> receives_;
  std::vector<Receive*> unposted_;
  /// The sink of the poll that is running.
  PacketSink* sink_ = nullptr;
  std::uint64_t reported_drops_ = 0;
  StartUpLimit start_up_limit_;
  /// Set while nothing moves.
  std::optional<std::chrono::steady_clock::time_point> next_check_;
};

}  // namespace weft::impl
