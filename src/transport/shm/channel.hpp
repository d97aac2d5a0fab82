// A one-way queue of packets between two processes. Each packet takes one cache line of a ring of
// cells; a payload that does not fit there goes in a second ring, where both ends work out its
// place alike. So a short message moves one line, and old payload can never look like a stamp.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/doorbell.hpp"
#include "transport/shm/shared_file.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

struct ChannelMemory {
  static constexpr std::uint32_t cell_count = 256;
  static constexpr std::uint32_t data_size = 256 << 10;
  static constexpr std::uint32_t max_payload = data_size / 8;

  struct alignas(cache_line) Cell {
    /// The packet's number, from 1. Storing it publishes the packet.
    std::atomic<std::uint32_t> stamp;
    Header header;
    std::array<std::byte, 32> payload;
  };
  static_assert(sizeof(Cell) == cache_line);

  /// How much of each ring has been passed, ever. The counts wrap around.
  struct alignas(8) Position {
    std::uint32_t cells = 0;
    std::uint32_t bytes = 0;
  };

  static bool fits_in_cell(std::size_t size) { return size <= sizeof(Cell::payload); }

  /// Moves past a packet and returns where its payload lies. A payload never wraps around.
  std::byte* pass(Position& position, std::uint32_t size) {
    Cell& cell = cells[position.cells++ % cell_count];
    if (fits_in_cell(size)) return cell.payload.data();
    const std::uint32_t before_end = data_size - position.bytes % data_size;
    if (size > before_end) position.bytes += before_end;
    std::byte* const start = &data[position.bytes % data_size];
    position.bytes += static_cast<std::uint32_t>(round_up(size, cache_line));
    return start;
  }

  alignas(line_pair) Process writer;
  std::atomic<bool> writer_is_blocked;
  alignas(line_pair) std::atomic<Position> consumed;
  alignas(line_pair) std::array<Cell, cell_count> cells;
  std::array<std::byte, data_size> data;
};

class ChannelWriter {
 public:
  ChannelWriter(Mapping mapping, Process self, Doorbell& reader)
      : mapping_{std::move(mapping)}, reader_{&reader} {
    memory().writer = self;
  }

  Posted post(const Header& header, const View& payload) {
    ChannelMemory::Cell& cell = memory().cells[written_.cells % ChannelMemory::cell_count];
    ChannelMemory::Position next = written_;
    std::byte* const place = memory().pass(next, header.size);
    if (!has_room_up_to(next) && !find_room_up_to(next)) return Posted::retry;

    copy(View::of(place, header.size), payload);
    cell.header = header;
    cell.stamp.store(next.cells, std::memory_order_release);
    written_ = next;
    reader_->ring();
    return Posted::done;
  }

 private:
  [[nodiscard]] ChannelMemory& memory() const {
    return *reinterpret_cast<ChannelMemory*>(mapping_.get());
  }

  [[nodiscard]] bool has_room_up_to(ChannelMemory::Position end) const {
    return end.cells - consumed_.cells <= ChannelMemory::cell_count &&
           end.bytes - consumed_.bytes <= ChannelMemory::data_size;
  }

  // The reader's position is read only when the last one seen is not enough, so that its cache
  // line stays with the reader.
  bool find_room_up_to(ChannelMemory::Position end) {
    consumed_ = memory().consumed.load(std::memory_order_acquire);
    const bool blocked = !has_room_up_to(end);
    if (memory().writer_is_blocked.load(std::memory_order_relaxed) != blocked) {
      memory().writer_is_blocked.store(blocked, std::memory_order_relaxed);
    }
    return !blocked;
  }

  Mapping mapping_;
  Doorbell* reader_;
  ChannelMemory::Position written_;
  ChannelMemory::Position consumed_;
};

class ChannelReader {
 public:
  ChannelReader(Mapping mapping, Process writer, Doorbell& doorbell)
      : mapping_{std::move(mapping)}, writer_{writer}, doorbell_{&doorbell} {}

  [[nodiscard]] bool has_packet() const {
    return next_cell().stamp.load(std::memory_order_acquire) == read_.cells + 1;
  }

  /// Needs `has_packet()`.
  void deliver(PacketSink& sink) {
    const Header header = next_cell().header;
    const std::byte* const payload = memory().pass(read_, header.size);
    sink.deliver(writer_, header, {payload, header.size});
    memory().consumed.store(read_, std::memory_order_release);
    if (memory().writer_is_blocked.load(std::memory_order_relaxed)) doorbell_->ring();
  }

 private:
  [[nodiscard]] ChannelMemory& memory() const {
    return *reinterpret_cast<ChannelMemory*>(mapping_.get());
  }
  [[nodiscard]] const ChannelMemory::Cell& next_cell() const {
    return memory().cells[read_.cells % ChannelMemory::cell_count];
  }

  Mapping mapping_;
  ChannelMemory::Position read_;
  Process writer_;
  Doorbell* doorbell_;
};

}  // namespace weft::impl
