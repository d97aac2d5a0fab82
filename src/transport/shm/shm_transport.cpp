#include "transport/shm/shm_transport.hpp"

#include <algorithm>

#include "process/process_table.hpp"

namespace weft::impl {
namespace {

// Bounds one poll, so that a busy sender starves neither the others nor the caller.
constexpr int packets_per_poll = 64;

// So few channels cost less to poll than their announcements would.
constexpr std::size_t never_parked = 4;
// Some tens of microseconds of polling.
constexpr std::size_t looks_between_sweeps = 1 << 15;

ChannelMemory& memory_in(const Mapping& mapping) {
  return *reinterpret_cast<ChannelMemory*>(mapping.get());
}

class ShmConnection final : public Connection {
 public:
  ShmConnection(ChannelWriter writer, Cma& cma, Process peer)
      : writer_{std::move(writer)}, cma_{cma}, peer_{peer} {}

  Posted post(const Header& header, const View& payload) override {
    return writer_.post(header, payload);
  }
  ChannelWriter* channel() override { return &writer_; }
  bool allows_cma() override { return cma_.is_allowed(peer_); }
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
      shape_{node.members().size()},
      home_{map_mailroom(node.self()), {node, node.members()}},
      cma_{node, use_cma} {}

Connection::Limits ShmTransport::limits(Process /*peer*/) const {
  // Up to a chunk, two copies cost less than a handshake and a system call.
  return {.eager = 8 << 10,
          .payload = ChannelMemory::chunk_size,
          .eager_unmapped = ChannelMemory::chunk_size};
}

std::unique_ptr<Connection> ShmTransport::connect(Process peer) {
  ChannelWriter::Receiver receiver{node_.member(peer).doorbell, map_mailroom(peer)};
  const ChannelShape shape = shape_for(peer);
  Pair& pair = pairs_[peer];
  pair.outgoing_at = node_.reserve(shape.size());
  pair.outgoing = node_.file().map(pair.outgoing_at, shape.size());
  ChannelMemory& memory = memory_in(pair.outgoing);
  memory.writer = processes().name_of(node_.self());
  open_chunks(peer, pair);
  const Rank self = is_guest(peer) ? no_rank : node_.index_of(node_.self());
  return std::make_unique<ShmConnection>(
      ChannelWriter{memory, pair.outgoing_at, shape, pair.chunks, self, std::move(receiver)}, cma_,
      peer);
}

void ShmTransport::forget(Process peer) {
  cma_.forget(peer);
  const auto found = pairs_.find(peer);
  if (found == pairs_.end()) return;
  const Pair& pair = found->second;
  if (pair.outgoing) node_.file().discard(pair.outgoing_at, shape_for(peer).size());
  std::erase_if(polled_, [&](const Polled& polled) { return polled.pair == &pair; });
  std::erase_if(guests_, [&](const auto& guest) { return guest.second == peer; });
  pairs_.erase(found);
}

ChannelShape ShmTransport::shape_for(Process peer) const {
  return is_guest(peer) ? ChannelShape::for_guests() : shape_;
}

ChannelReader* ShmTransport::channel_from(Process peer) {
  const auto pair = pairs_.find(peer);
  if (pair == pairs_.end()) return nullptr;
  std::optional<ChannelReader>& reader = pair->second.reader;
  return reader ? &*reader : nullptr;
}

bool ShmTransport::poll(PacketSink& sink) {
  if (home_.mailroom.has_news()) [[unlikely]] {
    take_news();
  }
  if (polled_.size() > never_parked) [[unlikely]] {
    park_idle_channels();
  }
  bool found = false;
  for (std::size_t turns = polled_.size(); turns > 0; --turns) {
    if (next_polled_ >= polled_.size()) next_polled_ = 0;
    ChannelReader& reader = *polled_[next_polled_++].reader;
    for (int budget = packets_per_poll; budget > 0 && reader.has_packet(); --budget) {
      sink.has_served_last_receive = false;
      reader.deliver(sink);
      found = true;
      if (sink.has_served_last_receive) return true;
    }
  }
  return found;
}

// Whoever needs the chunks first reserves them.
MappedMailroom ShmTransport::map_mailroom(Process receiver) {
  const Mailroom mailroom = node_.mailroom(receiver, context_);
  if (shape_for(receiver).chunks != 0) return {mailroom, nullptr};
  constexpr std::size_t size = std::size_t{Mailroom::chunks} * ChannelMemory::chunk_size;
  if (FileOffset none = 0; mailroom.chunks_offset() == none) {
    mailroom.chunks_offset().compare_exchange_strong(none, node_.reserve(size));
  }
  return {mailroom, node_.file().map(mailroom.chunks_offset(), size)};
}

// A channel's writer maps it before its reader can, so by the time that either process reads a
// chunk it has both channels.
void ShmTransport::open_chunks(Process peer, Pair& pair) const {
  const ChannelShape shape = shape_for(peer);
  if (shape.chunks == 0 || !pair.outgoing || !pair.incoming) return;
  pair.chunks.open(memory_in(pair.outgoing), memory_in(pair.incoming), shape);
}

void ShmTransport::take_news() {
  const Mailroom& mailroom = home_.mailroom;
  mailroom.take_news([&](std::size_t sender) {
    const Process peer = node_.members()[Rank{static_cast<int>(sender)}];
    Pair& pair = pairs_[peer];
    if (!pair.reader)
      open_reader(peer, node_.file().map(mailroom.channel_of(sender), shape_.size()));
    poll_channel_of(pair);
  });
  FileOffset channel = mailroom.guests_news() != 0 ? mailroom.guests_news().exchange(0) : 0;
  while (channel != 0) channel = take_news_of_guest(channel);
}

// Two jobs send each other nothing until all their processes have admitted the other's.
FileOffset ShmTransport::take_news_of_guest(FileOffset channel) {
  if (!guests_.contains(channel)) {
    Mapping mapping = node_.file().map(channel, ChannelShape::for_guests().size());
    const std::optional<Process> guest = processes().find(memory_in(mapping).writer);
    if (!guest) fail(Errc::internal, "a process of an unknown job has sent a packet");
    open_reader(*guest, std::move(mapping));
    guests_.emplace(channel, *guest);
  }
  Pair& pair = pairs_.at(guests_.at(channel));
  poll_channel_of(pair);
  ChannelMemory& memory = memory_in(pair.incoming);
  const FileOffset earlier = memory.earlier_news;
  memory.is_in_news = false;
  return earlier;
}

void ShmTransport::open_reader(Process peer, Mapping channel) {
  Pair& pair = pairs_[peer];
  pair.incoming = std::move(channel);
  open_chunks(peer, pair);
  pair.reader.emplace(memory_in(pair.incoming), shape_for(peer), pair.chunks, peer,
                      node_.member(peer).doorbell, home_);
}

void ShmTransport::poll_channel_of(Pair& pair) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): its callers have opened it
  if (!std::exchange(pair.is_polled, true)) polled_.push_back({&*pair.reader, &pair});
}

// A sweep marks an idle channel as parked, and only the next drops it. By then a packet whose
// writer has missed the mark has arrived. A writer that has seen the mark has cleared it.
void ShmTransport::park_idle_channels() {
  looks_since_sweep_ += polled_.size();
  if (looks_since_sweep_ < looks_between_sweeps) return;
  looks_since_sweep_ = 0;
  std::erase_if(polled_, [](const Polled& polled) {
    const auto [reader, pair] = polled;
    const bool is_idle =
        std::exchange(pair->swept_at, reader->mark()) == reader->mark() && !reader->has_packet();
    pair->is_polled = !is_idle || !reader->memory().is_parked.exchange(true);
    return !pair->is_polled;
  });
}

}  // namespace weft::impl
