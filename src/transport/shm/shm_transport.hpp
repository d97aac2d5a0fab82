// Packets between the processes of one node. A channel is made when its first packet is sent.
//
// A poll looks only at the channels that have lately had packets. The others are parked, and their
// writers announce the next packet in the receiver's mailroom.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "transport/shm/channel.hpp"
#include "transport/shm/cma.hpp"
#include "transport/shm/node.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

class ShmTransport final : public Transport {
 public:
  /// It talks to the peers' transports of the same context.
  ShmTransport(Node& node, int context, bool use_cma);

  [[nodiscard]] Connection::Limits limits(Process peer) const override;
  std::unique_ptr<Connection> connect(Process peer) override;
  ChannelReader* channel_from(Process peer) override;
  bool poll(PacketSink& sink) override;
  void forget(Process peer) override;

 private:
  /// The channels to and from one peer. Chunks are in use once there are both.
  struct Pair {
    Mapping outgoing;
    FileOffset outgoing_at = 0;
    Mapping incoming;
    ChunkStock chunks;
    std::optional<ChannelReader> reader;
    bool is_polled = false;
    /// The reader's mark at the last sweep.
    std::uint32_t swept_at = 0;
  };
  struct Polled {
    ChannelReader* reader;
    Pair* pair;
  };

  MappedMailroom map_mailroom(Process receiver);
  [[nodiscard]] bool is_guest(Process peer) const { return !node_.members().contains(peer); }
  [[nodiscard]] ChannelShape shape_for(Process peer) const;
  void open_chunks(Process peer, Pair& pair) const;
  void take_news();
  /// Returns the next in the list of the guests' news.
  FileOffset take_news_of_guest(FileOffset channel);
  void open_reader(Process peer, Mapping channel);
  void poll_channel_of(Pair& pair);
  void park_idle_channels();

  Node& node_;
  int context_;
  ChannelShape shape_;
  ChannelReader::Home home_;
  std::vector<Polled> polled_;
  /// A poll goes on where the last one stopped, so that wildcard receives serve senders in turn.
  std::size_t next_polled_ = 0;
  std::size_t looks_since_sweep_ = 0;
  Cma cma_;
  std::map<int, Pair> pairs_;
  /// By the offsets of their channels to this process.
  std::map<FileOffset, Process> guests_;
};

}  // namespace weft::impl
