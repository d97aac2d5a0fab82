// Sending over libfabric: the connection to one peer, and what a context's connections share.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.hpp"
#include "base/pool.hpp"
#include "base/running_time.hpp"
#include "transport/match_layout.hpp"
#include "transport/ofi/fabric.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/ofi_endpoint.hpp"
#include "transport/ofi/transfers.hpp"

namespace weft::impl {

/// Where frames go.
class Addressee {
 public:
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  /// How many buffers have been posted to this peer, and how many of those the provider is done
  /// with.
  std::uint64_t posted = 0;
  std::uint64_t completed = 0;

  /// A frame may have been lost. `error` is a positive libfabric error code.
  virtual void on_lost(int error) = 0;

 protected:
  ~Addressee() = default;
};

/// Hands frames to the provider: the shortest by injection, others from buffers that it keeps.
class Outbox {
 public:
  Outbox(OfiEndpoint& endpoint, std::size_t frame_size);

  /// Sends as many of the packets as fit in one frame, and says how many: 0 where there is no room.
  std::size_t send(Addressee& to, const FrameHead& head, std::span<const Packet> packets);
  /// The payload must fit in a frame. False where there is no room.
  bool send_tagged(Addressee& to, const MatchBits& bits, const TaggedHead& head,
                   const View& payload);

 private:
  struct Send final : Operation {
    explicit Send(Outbox& owner);
    void on_done(const fi_cq_tagged_entry& completion) override;
    void on_failed(int error) override;

    Outbox& outbox;
    FrameBuffer buffer;
    Addressee* to = nullptr;
  };

  template <class Write, class Inject, class Post>
  bool transmit(Addressee& to, std::size_t size, Write write, Inject inject, Post post);

  OfiEndpoint& endpoint_;
  std::size_t frame_size_;
  /// As long as the longest frame that is injected.
  std::vector<std::byte> short_frame_;
  Pool<Send> sends_;
};

/// Tells a TCP peer that is busy from one that cannot be reached. A provider cannot, since its
/// handshake needs the peer to poll. The peer's kernel accepts a bare connection whatever the peer
/// is doing.
class ReachabilityProbe {
 public:
  /// Starts to connect to an endpoint whose name is a socket address, and sends nothing.
  explicit ReachabilityProbe(std::string_view endpoint);

  /// The `errno` that shows the endpoint to be out of reach, or 0. No answer so far is `ETIMEDOUT`.
  [[nodiscard]] int failure() const;

 private:
  FileDescriptor socket_;
  int error_ = 0;
};

/// What a context's connections share.
struct FabricPort {
  Fabric& fabric;
  int context;
  Domain& domain;
  Outbox& outbox;
  Transfers& transfers;
  /// Something was sent since the last poll.
  bool has_sent = false;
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
    return completed >= mark;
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

  Process peer_;
  PacketCount& count_;
  std::string description_;
  std::string endpoint_name_;
  bool has_connected_ = false;
  /// The time since the first send that was refused for want of a connection.
  std::optional<RunningTime> silence_;
  int silent_rounds_ = 0;
  std::optional<ReachabilityProbe> probe_;
};

}  // namespace weft::impl
