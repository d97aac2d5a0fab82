// What the endpoint layer needs of any way to reach other processes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "base/completion.hpp"
#include "base/long_wait.hpp"
#include "data/view.hpp"
#include "process/process.hpp"
#include "transport/envelope.hpp"

namespace weft::impl {

enum class PacketKind : std::uint8_t;
class ChannelReader;
class ChannelWriter;
class MatchingProvider;

/// Travels in front of every payload. A transport reads only `size`, unless its provider matches.
struct Header {
  PacketKind kind{};
  std::uint32_t size = 0;
  Envelope envelope;
};

/// For a network. The padding is zeroed, so that no stale memory leaves the process.
inline void write_header(std::byte* place, const Header& header) {
  std::memcpy(place, &header, sizeof header);
  std::memset(place + sizeof header.kind, 0, offsetof(Header, size) - sizeof header.kind);
}

enum class Posted : bool {
  retry,  ///< there is no room now, and nothing was sent
  done,   ///< the payload has been copied
};

struct Packet {
  Header header;
  View payload;
};

class PacketSink {
 public:
  /// Whether a packet that came over a network is safe to deliver.
  virtual bool admits(Process from, const Header& header, std::span<const std::byte> payload) = 0;
  /// The payload lasts until this returns. The sink may post, and must not poll.
  virtual void deliver(Process from, const Header& header, std::span<const std::byte> payload) = 0;

  /// Whether the packet is part of a stream, with its offset where an envelope has its tag. A
  /// transport may deliver such a packet as several, each with its own offset and size.
  [[nodiscard]] virtual bool may_cut(const Header& /*header*/) const { return false; }
  /// Where the start of such a packet's payload is bound, until the next delivery. A transport may
  /// put it there and deliver it from there, which saves a copy. Empty where that is not known.
  virtual std::span<std::byte> place_for(Process /*from*/, const Header& /*header*/) { return {}; }

  /// Set by an eager message that ends the last posted receive. If it can, the transport then
  /// leaves further packets in place until the next poll: their receives may be about to come,
  /// which saves a copy. Ranks that exchange data would else take turns at working.
  bool has_served_last_receive = false;

 protected:
  ~PacketSink() = default;
};

/// An address in another process.
using RemoteAddress = std::uint64_t;

/// A buffer as its peers name it to the network. The address may be an offset, and so 0.
struct RemoteMemory {
  RemoteAddress address = 0;
  std::uint64_t key = 0;
};

enum class Direction : bool { read, write };

/// What peers may do with a buffer.
struct Rights {
  bool read = false;
  bool write = false;
};

/// Keeps a buffer open to peers for as long as it lives.
class Exposure {
 public:
  virtual ~Exposure() = default;
  [[nodiscard]] virtual RemoteMemory where() const = 0;
};

/// A copy from or to a peer's exposed buffer. At its end `local` is free again, and what was
/// written is there for the peer before any packet that is posted later.
struct RemoteTransfer {
  Direction direction{};
  RemoteMemory remote;
  std::span<std::byte> local;
  /// Called from a poll. It may post and start transfers. A failed transfer may have copied a part.
  Completion done;
  /// If false, the transfer cannot start where the device needs `local` registered and it is not.
  bool may_register = true;
};

/// No transport streams a longer message without asking its receiver.
inline constexpr std::size_t longest_streamed = 1 << 20;

/// Every rank of a job may stream to one receiver that is not ready, so large jobs stream less.
constexpr std::size_t streamed_limit(int ranks, std::size_t wanted = longest_streamed) {
  return std::min(wanted, std::max(256 * longest_streamed / ranks, longest_streamed / 8));
}

/// The way to one process. It carries packets reliably and in order.
class Connection {
 public:
  /// The same at both ends.
  struct Limits {
    /// The longest message that is sent without asking the receiver.
    std::size_t eager = 0;
    /// The longest payload of a packet.
    std::size_t payload = 0;
    /// The sender of a shorter payload need not stay until `is_locally_complete`.
    std::size_t inject_below = eager + 1;
    /// How many packets are worth handing to `post_some` at once.
    std::size_t batch = 1;
    /// And how many bytes.
    std::size_t batch_bytes = payload;
    /// The longest payload that waits for a batch, in a burst of sends.
    std::size_t held_back = 0;
    /// The longest message that is sent without asking, in several packets. 0 for none.
    std::size_t streamed = 0;
    /// In place of `eager` for a buffer that the receiver cannot map. At most `payload`.
    std::size_t eager_unmapped = eager;
  };

  virtual ~Connection() = default;

  /// After `retry`, a sleeping process is woken when there may be room.
  virtual Posted post(const Header& header, const View& payload) = 0;
  /// Posts the first few packets, together where that is cheaper, and says how many. The span must
  /// not be empty.
  virtual std::size_t post_some(std::span<const Packet> packets) {
    return post(packets[0].header, packets[0].payload) == Posted::done ? 1 : 0;
  }

  /// What `post` calls, if that is a channel in shared memory. The short paths go there directly.
  virtual ChannelWriter* channel() { return nullptr; }

  /// Stands for all that has been posted so far.
  [[nodiscard]] virtual std::uint64_t mark() const { return 0; }
  /// Whether all that was posted before this mark will arrive even if this process polls no more.
  [[nodiscard]] virtual bool is_locally_complete(std::uint64_t /*mark*/) const { return true; }

  /// Whether all that was posted will arrive even if this process exits.
  [[nodiscard]] virtual bool is_delivered() const { return is_locally_complete(mark()); }

  // CMA: copies between the two processes' own memory, at once and without the peer's help. A copy
  // that fails may have moved a part, and the caller falls back on packets.
  virtual bool allows_cma() { return false; }
  virtual bool read(RemoteAddress /*from*/, std::span<std::byte> /*to*/) { return false; }
  virtual bool write(RemoteAddress /*to*/, std::span<const std::byte> /*from*/) { return false; }

  // RDMA: copies that a network makes in the background.
  /// Lets the peer read or write this memory. Null where that cannot be done.
  virtual std::unique_ptr<Exposure> expose(std::span<std::byte> /*memory*/, Direction /*use*/) {
    return nullptr;
  }
  /// Unless this returns false, the transfer's completion will be called.
  virtual bool start(const RemoteTransfer& /*transfer*/) { return false; }

  /// The peer is gone. All transfers complete now as failed, and nothing more may be posted or
  /// started.
  virtual void sever() {}
  /// The connection that its transport made, if another transport wraps that.
  virtual Connection& unwrapped() { return *this; }
};

/// A transport belongs to one context, whose owner alone uses it and its connections.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual Connection::Limits limits(Process peer) const = 0;
  /// At most once for each peer. It does not wait for the peer.
  virtual std::unique_ptr<Connection> connect(Process peer) = 0;
  /// The other end of the peer's `Connection::channel`, once a poll has met it.
  virtual ChannelReader* channel_from(Process /*peer*/) { return nullptr; }
  /// Drops what it keeps for a peer that has exited, and whose connection will not be used again.
  virtual void forget(Process /*peer*/) {}
  /// As `Connection::expose`, for all peers on the network at once.
  virtual std::unique_ptr<Exposure> expose(std::span<std::byte> /*memory*/, Rights /*rights*/) {
    return nullptr;
  }
  /// Whether `expose` can succeed at all.
  [[nodiscard]] virtual bool registers_memory() const { return false; }
  /// Registers `MappedMemory` ahead of its use, if there is a network and room in its cache.
  virtual void prepare(std::span<std::byte> /*memory*/) {}
  /// Null where Weft matches. Else, from this call on, connections send users' messages to be
  /// matched.
  virtual MatchingProvider* start_matching() { return nullptr; }
  /// Delivers some of what has arrived, and says whether there was anything.
  virtual bool poll(PacketSink& sink) = 0;
  /// Whether the transport has no transfer of its own under way.
  [[nodiscard]] virtual bool is_quiet() const { return true; }
  /// Adds each peer's counts to the list, if posted packets may take a while to arrive.
  virtual void count_packets(std::vector<PacketCount>& /*counts*/) const {}
  /// Called before each sleep. Says how long that may last without missing anything.
  virtual std::chrono::nanoseconds prepare_to_sleep() { return std::chrono::nanoseconds::max(); }
};

}  // namespace weft::impl
