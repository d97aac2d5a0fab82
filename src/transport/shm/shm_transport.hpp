// Packets between the processes of one node. A channel is made when its first packet is sent.
#pragma once

#include <map>
#include <memory>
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
  bool poll(PacketSink& sink) override;

 private:
  /// The channels to and from one peer. Chunks are in use once there are both.
  struct Pair {
    Mapping outgoing;
    Mapping incoming;
    ChunkStock chunks;
  };

  Mapping map_channel(FileOffset offset) const;
  void accept_channel(FileOffset offset);
  void open_chunks(Pair& pair) const;

  Node& node_;
  int context_;
  Cma cma_;
  std::uint32_t chunks_each_;
  std::map<int, Pair> pairs_;
  const std::atomic<FileOffset>* next_in_inbox_;
  std::vector<ChannelReader> readers_;
  /// A poll goes on where the last one stopped, so that wildcard receives serve senders in turn.
  std::size_t next_reader_ = 0;
};

}  // namespace weft::impl
