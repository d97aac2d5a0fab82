#include "transport/shm/shm_transport.hpp"

namespace weft::impl {
namespace {

// Bounds one poll, so that a busy sender starves neither the others nor the caller.
constexpr int packets_per_poll = 64;

class ShmLink final : public Link {
 public:
  ShmLink(Node& node, CrossMemory& cross_memory, Process peer, FileOffset offset)
      : writer_{node.file().map(offset, sizeof(ChannelMemory)), node.self(),
                node.member(peer).doorbell},
        cross_memory_{cross_memory},
        peer_{peer} {}

  Posted post(const Header& header, const View& payload) override {
    return writer_.post(header, payload);
  }
  bool reaches_memory() override { return cross_memory_.reaches(peer_); }
  bool read(RemoteAddress from, std::span<std::byte> to) override {
    return cross_memory_.read(peer_, from, to);
  }
  bool write(RemoteAddress to, std::span<const std::byte> from) override {
    return cross_memory_.write(peer_, to, from);
  }

 private:
  ChannelWriter writer_;
  CrossMemory& cross_memory_;
  Process peer_;
};

}  // namespace

ShmTransport::ShmTransport(Node& node, bool use_cross_memory)
    : node_{node}, cross_memory_{node, use_cross_memory}, next_in_inbox_{node.inbox(node.self())} {}

Link::Limits ShmTransport::limits(Process /*peer*/) const {
  return {.eager = 8 << 10, .payload = ChannelMemory::max_payload};
}

std::unique_ptr<Link> ShmTransport::connect(Process peer) {
  const FileOffset offset = node_.reserve(sizeof(ChannelMemory));
  auto link = std::make_unique<ShmLink>(node_, cross_memory_, peer, offset);
  Node::Member& member = node_.member(peer);
  node_.inbox(peer)[member.inbox_size++] = offset;
  // An entry that is still being filled hides those after it, whose rings may have come and gone.
  member.doorbell.ring();
  return link;
}

bool ShmTransport::poll(PacketSink& sink) {
  bool found = false;
  if (const FileOffset offset = next_in_inbox_->load(std::memory_order_acquire)) [[unlikely]] {
    accept_channel(offset);
    found = true;
  }
  for (ChannelReader& reader : readers_) {
    for (int budget = packets_per_poll; budget > 0 && reader.has_packet(); --budget) {
      reader.deliver(sink);
      found = true;
    }
  }
  return found;
}

void ShmTransport::accept_channel(FileOffset offset) {
  Mapping mapping = node_.file().map(offset, sizeof(ChannelMemory));
  const Process writer = reinterpret_cast<const ChannelMemory*>(mapping.get())->writer;
  readers_.emplace_back(std::move(mapping), writer, node_.member(writer).doorbell);
  ++next_in_inbox_;
}

}  // namespace weft::impl
