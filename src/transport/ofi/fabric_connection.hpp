// The connection to one peer over libfabric.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/running_time.hpp"
#include "transport/ofi/fabric.hpp"
#include "transport/ofi/outbox.hpp"
#include "transport/ofi/reachability_probe.hpp"
#include "transport/ofi/transfers.hpp"

namespace weft::impl {

/// What a context's connections share.
struct FabricPort {
  Fabric& fabric;
  int context;
  Domain& domain;
  Outbox& outbox;
  Transfers& transfers;
  std::uint64_t polls = 0;
  /// Something was sent since the last poll.
  bool has_sent = false;
  bool has_warned_of_silence = false;
  /// One for each connection.
  std::deque<PacketCount> sent;
};

class FabricConnection : public Connection, protected Addressee {
 public:
  FabricConnection(FabricPort& port, Process peer);

  Posted post(const Header& header, const View& payload) override;
  std::size_t post_some(std::span<const Packet> packets) override;
  [[nodiscard]] std::uint64_t mark() const override { return posted; }
  [[nodiscard]] bool is_locally_complete(std::uint64_t mark) const override {
    return departed >= mark;
  }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Direction use) override;
  bool start(const RemoteTransfer& transfer) override;
  void sever() override { port_.transfers.abandon(address); }

 protected:
  bool resolve();
  /// Records each attempt to send. Returns its argument.
  bool note_outcome(bool is_sent);

  FabricPort& port_;
  FrameHead head_;

 private:
  void on_lost(int error) override;
  void note_silence();
  void judge_silence(int probe_error);

  Process peer_;
  PacketCount& count_;
  std::string description_;
  std::string endpoint_name_;
  bool has_connected_ = false;
  /// The time since the first send that was refused for want of a connection.
  std::optional<RunningTime> silence_;
  int silent_rounds_ = 0;
  std::optional<ReachabilityProbe> probe_;
  /// How many short packets have gone one by one since the poll with this number.
  int burst_ = 0;
  std::uint64_t burst_began_ = 0;
};

}  // namespace weft::impl
