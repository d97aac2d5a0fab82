// What the message layer needs of any way to reach other processes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "boot/process.hpp"
#include "data/view.hpp"
#include "transport/envelope.hpp"

namespace weft::impl {

enum class PacketKind : std::uint8_t;

/// Travels in front of every payload. A transport reads only `size`.
struct Header {
  PacketKind kind{};
  std::uint32_t size = 0;
  Envelope envelope;
};

enum class Posted : bool {
  retry,  ///< there is no room now, and nothing was sent
  done,   ///< the payload has been copied
};

class PacketSink {
 public:
  /// The payload lasts until this returns. It may post, and must not poll.
  virtual void deliver(Process from, const Header& header, std::span<const std::byte> payload) = 0;

 protected:
  ~PacketSink() = default;
};

/// An address in another process.
using RemoteAddress = std::uint64_t;

/// The way to one process. It carries packets reliably and in order.
class Link {
 public:
  virtual ~Link() = default;

  /// After `retry`, this process's doorbell rings when there may be room.
  virtual Posted post(const Header& header, const View& payload) = 0;

  // Copies between the two processes' own memory, without the peer's help. One that fails may have
  // copied a part, and the caller falls back on packets.
  virtual bool reaches_memory() = 0;
  virtual bool read(RemoteAddress from, std::span<std::byte> to) = 0;
  virtual bool write(RemoteAddress to, std::span<const std::byte> from) = 0;
};

/// It belongs to one context, whose owner alone uses it and its links.
class Transport {
 public:
  struct Limits {
    /// The longest message that is sent without asking the receiver.
    std::size_t eager;
    /// The longest payload of a packet.
    std::size_t payload;
  };

  virtual ~Transport() = default;

  [[nodiscard]] virtual Limits limits() const = 0;
  /// At most once for each peer. It does not wait for the peer.
  virtual std::unique_ptr<Link> connect(Process peer) = 0;
  /// Delivers some of what has arrived, and says whether there was anything.
  virtual bool poll(PacketSink& sink) = 0;
};

}  // namespace weft::impl
