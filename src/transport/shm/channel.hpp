// The two ends of a channel: a one-way queue of packets in shared memory.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/doorbell.hpp"
#include "data/copier.hpp"
#include "transport/shm/channel_memory.hpp"
#include "transport/shm/chunk_stock.hpp"

namespace weft::impl {

class ChannelWriter {
 public:
  ChannelWriter(ChannelMemory& memory, ChunkStock& chunks, Doorbell& reader)
      : memory_{memory}, chunks_{chunks}, reader_{reader} {
    memory.consumed.store(consumed_, std::memory_order_relaxed);
  }

  Posted post(const Header& header, const View& payload) {
    ChannelMemory::Position next{written_.cells + 1, written_.bytes};
    if (!has_room_up_to(next)) return blocked();
    ChannelMemory::Cell& cell = memory_.cell_at(written_);
    ChunkId chunk = ChannelMemory::no_chunk;
    if (ChannelMemory::fits_in_cell(header.size)) {
      copy(View::of(cell.payload.data(), header.size), payload);
    } else if (!write_outside_cell(payload, next, chunk)) {
      return blocked();
    }
    cell.chunk = chunk;
    cell.header = header;
    cell.stamp.store(next.cells, std::memory_order_release);
    written_ = next;
    reader_.ring();
    if (is_blocked_) [[unlikely]] {
      set_blocked(false);
    }
    return Posted::done;
  }

 private:
  static constexpr std::size_t chunk_worthy_from = 512;
  /// When all chunks are in flight, longer payloads wait for one: the ring would be slower.
  static constexpr std::size_t overflow_up_to = 8 << 10;

  [[gnu::noinline]] bool write_outside_cell(const View& payload, ChannelMemory::Position& next,
                                            ChunkId& chunk) {
    if (payload.size >= chunk_worthy_from && chunks_.is_open()) {
      chunks_.prepare_for(payload.size);
      const bool is_warm = chunks_.has_warm();
      chunk = chunks_.take();
      if (is_warm) {
        copy(View::of(chunks_.memory_of(chunk), payload.size), payload);
        return true;
      }
      if (chunk != ChannelMemory::no_chunk) {
        copier_.copy(View::of(chunks_.memory_of(chunk), payload.size), payload);
        return true;
      }
      if (payload.size > overflow_up_to) return false;
    }
    std::byte* const place = memory_.pass(next, static_cast<std::uint32_t>(payload.size));
    if (!has_room_up_to(next)) return false;
    copy(View::of(place, payload.size), payload);
    return true;
  }

  // The reader's position is read only when the last one seen is not enough, so that its cache
  // line stays with the reader.
  bool has_room_up_to(ChannelMemory::Position end) {
    const auto fits = [&] {
      return end.cells - consumed_.cells <= ChannelMemory::cell_count &&
             end.bytes - consumed_.bytes <= ChannelMemory::ring_size;
    };
    if (fits()) [[likely]] {
      return true;
    }
    consumed_ = memory_.consumed.load(std::memory_order_acquire);
    return fits();
  }

  Posted blocked() {
    if (!is_blocked_) set_blocked(true);
    return Posted::retry;
  }
  void set_blocked(bool blocked) {
    is_blocked_ = blocked;
    memory_.writer_is_blocked.store(blocked, std::memory_order_relaxed);
  }

  ChannelMemory& memory_;
  ChunkStock& chunks_;
  Doorbell& reader_;
  ChannelMemory::Position written_;
  ChannelMemory::Position consumed_;
  bool is_blocked_ = false;
  Copier copier_{Copier::For::another_core};
};

class ChannelReader {
 public:
  ChannelReader(ChannelMemory& memory, ChunkStock& chunks, Doorbell& writer)
      : memory_{&memory}, writer_{memory.writer}, chunks_{&chunks}, doorbell_{&writer} {}

  [[nodiscard]] bool has_packet() const {
    return memory_->cell_at(read_).stamp.load(std::memory_order_acquire) == read_.cells + 1;
  }

  /// Needs `has_packet()`.
  [[gnu::always_inline]] void deliver(PacketSink& sink) {
    const ChannelMemory::Cell& cell = memory_->cell_at(read_);
    const std::uint32_t size = cell.header.size;
    const std::byte* payload = cell.payload.data();
    if (cell.chunk != ChannelMemory::no_chunk) {
      chunks_->prepare_for(size);
      payload = chunks_->memory_of(cell.chunk);
    } else if (!ChannelMemory::fits_in_cell(size)) {
      payload = memory_->pass(read_, size);
    }
    ++read_.cells;
    sink.deliver(writer_, cell.header, {payload, size});
    if (cell.chunk != ChannelMemory::no_chunk) chunks_->keep(cell.chunk);
    memory_->consumed.store(read_, std::memory_order_release);
    if (memory_->writer_is_blocked.load(std::memory_order_relaxed)) doorbell_->ring();
  }

 private:
  ChannelMemory* memory_;
  ChannelMemory::Position read_;
  Process writer_;
  ChunkStock* chunks_;
  Doorbell* doorbell_;
};

}  // namespace weft::impl
