#include "transport/shm/shm_transport.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

// Bounds one poll, so that a busy sender starves neither the others nor the caller.
constexpr int packets_per_poll = 64;

// A process that streams to all others on its node ends up with about this many chunks in all.
constexpr std::uint32_t chunks_for_all_peers = 512;

ChannelMemory& memory_in(const Mapping& mapping) {
  return *reinterpret_cast<ChannelMemory*>(mapping.get());
}

class ShmConnection final : public Connection {
 public:
  ShmConnection(const ChannelWriter& writer, Cma& use_cma, Process peer)
      : writer_{writer}, cma_{use_cma}, peer_{peer} {}

  Posted post(const Header& header, const View& payload) override {
    return writer_.post(header, payload);
  }
  bool allows_cma() override { return cma_.reaches(peer_); }
  bool read(RemoteAddress from, std::span<std::byte> to) override {
    return cma_.read(peer_, from, to);
  }
  bool write(RemoteAddress to, std::span<const std::byte> from) override {
    return cma_.write(peer_, to, from);
  }

 private:
  ChannelWriter writer_;
  Cma& cma_;
  Process peer_;
};

}  // namespace

ShmTransport::ShmTransport(Node& node, int context, bool use_cma)
    : node_{node},
      context_{context},
      cma_{node, use_cma},
      chunks_each_{
          std::clamp(chunks_for_all_peers / node.members().size(), 4U, ChannelMemory::max_chunks)},
      next_in_inbox_{node.inbox(node.self(), context).begin()} {}

Connection::Limits ShmTransport::limits(Process /*peer*/) const {
  // Up to a chunk, two copies cost less than a handshake and a system call.
  return {.eager = 8 << 10,
          .payload = ChannelMemory::chunk_size,
          .eager_unmapped = ChannelMemory::chunk_size};
}

std::unique_ptr<Connection> ShmTransport::connect(Process peer) {
  Node::Member& member = node_.member(peer);
  const FileOffset offset = node_.reserve(ChannelMemory::size_with(chunks_each_));
  Pair& pair = pairs_[peer];
  pair.outgoing = map_channel(offset);
  ChannelMemory& memory = memory_in(pair.outgoing);
  memory.writer = node_.self();
  open_chunks(pair);
  auto connection = std::make_unique<ShmConnection>(
      ChannelWriter{memory, pair.chunks, member.doorbell}, cma_, peer);
  node_.inbox(peer, context_).add(offset);
  // An inbox entry that is still being filled hides later entries, whose senders may already have
  // rung the doorbell.
  member.doorbell.ring();
  return connection;
}

bool ShmTransport::poll(PacketSink& sink) {
  bool found = false;
  if (const FileOffset offset = next_in_inbox_->load(std::memory_order_acquire)) [[unlikely]] {
    accept_channel(offset);
    found = true;
  }
  for (std::size_t turns = readers_.size(); turns > 0; --turns) {
    ChannelReader& reader = readers_[next_reader_];
    if (++next_reader_ == readers_.size()) next_reader_ = 0;
    for (int budget = packets_per_poll; budget > 0 && reader.has_packet(); --budget) {
      sink.has_served_last_receive = false;
      reader.deliver(sink);
      found = true;
      if (sink.has_served_last_receive) return true;
    }
  }
  return found;
}

Mapping ShmTransport::map_channel(FileOffset offset) const {
  return node_.file().map(offset, ChannelMemory::size_with(chunks_each_));
}

void ShmTransport::accept_channel(FileOffset offset) {
  Mapping mapping = map_channel(offset);
  ChannelMemory& memory = memory_in(mapping);
  Pair& pair = pairs_[memory.writer];
  pair.incoming = std::move(mapping);
  open_chunks(pair);
  readers_.emplace_back(memory, pair.chunks, node_.member(memory.writer).doorbell);
  ++next_in_inbox_;
}

// A channel's writer maps it before its reader can, so by the time that either process reads a
// chunk it has both channels.
void ShmTransport::open_chunks(Pair& pair) const {
  if (!pair.outgoing || !pair.incoming) return;
  pair.chunks.open(memory_in(pair.outgoing), memory_in(pair.incoming), chunks_each_);
}

}  // namespace weft::impl
