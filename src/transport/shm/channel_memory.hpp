// The shared memory of a one-way queue of packets between two processes.
//
// Each packet takes one cache line of a ring of cells. A payload that does not fit there goes in a
// chunk, or in a ring of bytes, where both ends work out its place alike. So a short message moves
// one line, and old payload can never look like a stamp.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "base/integers.hpp"
#include "transport/shm/shared_file.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// Names a chunk of either of a pair's two channels, or one of the receiver's `Mailroom`.
using ChunkId = std::uint8_t;

/// A channel starts with this. Its cells, its ring of bytes and its chunks follow.
struct ChannelMemory {
  static constexpr std::uint32_t most_cells = 256;
  static constexpr std::uint32_t longest_ring = 128 << 10;
  static constexpr std::uint32_t chunk_size = 32 << 10;
  static constexpr std::uint32_t max_chunks = 32;
  static constexpr ChunkId first_shared_chunk = 2 * max_chunks;
  static constexpr ChunkId no_chunk = 255;

  struct alignas(cache_line) Cell {
    /// The count of cells with this packet. Storing it publishes the packet.
    std::atomic<std::uint32_t> stamp;
    ChunkId chunk;
    Header header;
    std::array<std::byte, longest_short_copy> payload;
  };
  static_assert(sizeof(Cell) == cache_line);

  /// How much of each ring has been passed, ever. The counts wrap around.
  struct alignas(8) Position {
    // Cells start with stamp 0, so every cell is written before that stamp is due.
    std::uint32_t cells = before_wrap(2 * most_cells);
    std::uint32_t bytes = before_wrap(2 * longest_ring);
  };

  static bool fits_in_cell(std::size_t size) { return size <= sizeof(Cell::payload); }
  Cell& cell(std::uint32_t index) { return reinterpret_cast<Cell*>(this + 1)[index]; }

  alignas(line_pair) ProcessName writer;
  std::atomic<bool> writer_is_blocked;
  /// The reader has stopped polling this channel, so the next packet has to be announced.
  std::atomic<bool> is_parked;
  /// Of a guest's channel: whether it is in its receiver's list of news, and the next one there.
  std::atomic<bool> is_in_news;
  FileOffset earlier_news;

  alignas(line_pair) std::atomic<Position> consumed;
  /// How many chunks the reader has ever returned: one for each chunk that it has read.
  std::atomic<std::uint32_t> returned_count;
  std::array<ChunkId, max_chunks> returned;

  /// The serial of the writer's latest assisted copy that either end has taken on.
  alignas(line_pair) std::atomic<std::uint32_t> claimed_copy;
};

/// Channels shrink as the node grows, so that all of a rank's take at most about 4 MiB up to 17
/// ranks, and 2 MiB from there to 256.
struct ChannelShape {
  explicit ChannelShape(int members)
      : ring_size{std::clamp(std::bit_floor((1U << 20) / peers_among(members)), 4U << 10,
                             ChannelMemory::longest_ring)},
        cells{std::min(ring_size / 128, ChannelMemory::most_cells)},
        chunks{members > 17 ? 0 : std::min(64 / peers_among(members), ChannelMemory::max_chunks)} {}

  /// Between two jobs, whatever their sizes. It has chunks of its own.
  static ChannelShape for_guests() { return ChannelShape{9}; }

  [[nodiscard]] std::size_t size() const {
    return chunks_start() + std::size_t{chunks} * ChannelMemory::chunk_size;
  }
  [[nodiscard]] std::size_t chunks_start() const {
    return round_up(ring_start() + ring_size, 4096);
  }

  ChannelMemory::Cell& cell_at(ChannelMemory& memory, ChannelMemory::Position position) const {
    return memory.cell(position.cells & (cells - 1));
  }
  /// Moves past a payload in the ring of bytes and returns where it lies. A payload never wraps.
  std::byte* pass(ChannelMemory& memory, ChannelMemory::Position& position,
                  std::uint32_t size) const {
    const std::uint32_t before_end = ring_size - (position.bytes & (ring_size - 1));
    if (size > before_end) position.bytes += before_end;
    const std::size_t start = ring_start() + (position.bytes & (ring_size - 1));
    position.bytes += static_cast<std::uint32_t>(round_up(size, cache_line));
    return reinterpret_cast<std::byte*>(&memory) + start;
  }

  // Both are powers of two.
  std::uint32_t ring_size;
  std::uint32_t cells;
  /// With none, long payloads go in the chunks of the receiver's `Mailroom`.
  std::uint32_t chunks;

 private:
  static std::uint32_t peers_among(int members) { return std::max(members - 1, 1); }
  [[nodiscard]] std::size_t ring_start() const {
    return sizeof(ChannelMemory) + cells * sizeof(ChannelMemory::Cell);
  }
};

}  // namespace weft::impl
