// The shared memory of a one-way queue of packets between two processes.
//
// Each packet takes one cache line of a ring of cells. A payload that does not fit there goes in a
// chunk (see `ChunkStock`) or in a ring of bytes, where both ends work out its place alike. So a
// short message moves one line, and old payload can never look like a stamp.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/integers.hpp"
#include "transport/shm/shared_file.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// Names a chunk of either of a pair's two channels.
using ChunkId = std::uint8_t;

/// A channel's chunks follow this struct in the file.
struct alignas(4096) ChannelMemory {
  static constexpr std::uint32_t cell_count = 256;
  static constexpr std::uint32_t ring_size = 128 << 10;
  static constexpr std::uint32_t chunk_size = 32 << 10;
  static constexpr std::uint32_t max_chunks = 32;
  static constexpr ChunkId no_chunk = 255;

  struct alignas(cache_line) Cell {
    /// The count of cells with this packet. Storing it publishes the packet.
    std::atomic<std::uint32_t> stamp;
    ChunkId chunk;
    Header header;
    std::array<std::byte, 32> payload;
  };
  static_assert(sizeof(Cell) == cache_line);

  /// How much of each ring has been passed, ever. The counts wrap around.
  struct alignas(8) Position {
    // Cells start with stamp 0, so every cell is written before that stamp is due.
    std::uint32_t cells = before_wrap(2 * cell_count);
    std::uint32_t bytes = before_wrap(2 * ring_size);
  };

  static std::size_t size_with(std::size_t chunks) {
    return sizeof(ChannelMemory) + chunks * chunk_size;
  }
  static bool fits_in_cell(std::size_t size) { return size <= sizeof(Cell::payload); }

  Cell& cell_at(Position position) { return cells[position.cells % cell_count]; }
  std::byte* chunk(std::size_t index) {
    return reinterpret_cast<std::byte*>(this + 1) + index * chunk_size;
  }

  /// Moves past a payload in the ring of bytes and returns where it lies. A payload never wraps.
  std::byte* pass(Position& position, std::uint32_t size) {
    const std::uint32_t before_end = ring_size - position.bytes % ring_size;
    if (size > before_end) position.bytes += before_end;
    std::byte* const start = &ring[position.bytes % ring_size];
    position.bytes += static_cast<std::uint32_t>(round_up(size, cache_line));
    return start;
  }

  alignas(line_pair) Process writer;
  std::atomic<bool> writer_is_blocked;

  alignas(line_pair) std::atomic<Position> consumed;
  /// How many chunks the reader has ever returned: one for each chunk that it has read.
  std::atomic<std::uint32_t> returned_count;
  std::array<ChunkId, max_chunks> returned;

  alignas(line_pair) std::array<Cell, cell_count> cells;
  std::array<std::byte, ring_size> ring;
};

}  // namespace weft::impl
