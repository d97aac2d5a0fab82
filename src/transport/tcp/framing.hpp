// What travels on a connection: a greeting from each end, and then packets, each a `Header` and its
// payload. Numbers are in the hosts' own byte order. Nothing here does I/O.
#pragma once

#include <sys/uio.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/pool.hpp"
#include "transport/transport.hpp"

namespace weft::impl::tcp {

/// It has no length, so nothing that a stranger sends is trusted before the job's key has been.
struct Greeting {
  ProcessName from;
  ProcessName to;
};

/// Each packet costs its receiver a system call, and a full socket costs its sender a copy of one.
inline constexpr std::size_t longest_payload = 256 << 10;
inline constexpr std::size_t longest_batch = 128;

/// Holds a part of one packet, for as long as a connection needs that.
using Spare = std::vector<std::byte>;

/// Lays packets out for one system call. Headers, and payloads that are short or scattered, are
/// copied together. Other payloads stay where they are.
class PacketWriter {
 public:
  enum class Copy : bool { where_cheaper, all };

  /// Takes the first few packets, in place of the last ones.
  void lay_out(std::span<const Packet> packets, Copy copy);

  [[nodiscard]] std::span<const iovec> parts() const { return parts_; }
  [[nodiscard]] std::size_t size() const { return ends_.back(); }
  /// How many packets have a byte among the first `written`.
  [[nodiscard]] std::size_t count_begun(std::size_t written) const;
  /// How many bytes the last of those lacks.
  [[nodiscard]] std::size_t count_lacking(std::size_t written) const;
  void copy_lacking(std::size_t written, Spare& rest) const;

 private:
  /// Once so much is copied, the batch goes while it is still in the cache.
  static constexpr std::size_t most_copied = 64 << 10;

  void append(const void* bytes, std::size_t size);

  std::unique_ptr<std::byte[]> copies_ =
      std::make_unique_for_overwrite<std::byte[]>(most_copied + sizeof(Header) + longest_payload);
  std::vector<iovec> parts_;
  /// 0, and where each packet ends.
  std::vector<std::size_t> ends_;
};

/// Turns the bytes from a peer into packets, however they are cut.
class PacketReader {
 public:
  PacketReader(Process from, Pool<Spare>& spares) : from_{from}, spares_{spares} {}

  /// Where the next bytes are bound, if that is known. They need no copy if they are read to there.
  [[nodiscard]] std::span<std::byte> place(PacketSink& sink);
  /// Takes any bytes. After a length that no rank sends it returns false, and can take no more.
  [[nodiscard]] bool take(std::span<const std::byte> bytes, PacketSink& sink);

  [[nodiscard]] bool is_between_packets() const { return header_bytes_ == 0; }
  [[nodiscard]] std::uint32_t count_packets() const { return packets_; }
  /// How many packets were not admitted since the last call.
  std::uint64_t take_dropped() { return std::exchange(dropped_, 0); }

 private:
  std::size_t take_payload(std::span<const std::byte> bytes, PacketSink& sink);
  std::size_t collect(std::span<const std::byte> bytes, PacketSink& sink);
  void deliver(const Header& header, std::span<const std::byte> payload, PacketSink& sink);
  void end_packet();

  Process from_;
  Pool<Spare>& spares_;
  /// Of what is left of the packet, if that is delivered in pieces.
  Header header_;
  std::size_t header_bytes_ = 0;
  /// Of a packet that came in pieces, and has to be delivered whole.
  Spare* whole_ = nullptr;
  std::size_t collected_ = 0;
  std::uint32_t packets_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace weft::impl::tcp
