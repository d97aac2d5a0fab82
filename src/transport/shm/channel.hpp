// The two ends of a channel: a one-way queue of packets in shared memory.
#pragma once

#include "base/doorbell.hpp"
#include "data/copier.hpp"
#include "transport/shm/channel_memory.hpp"
#include "transport/shm/chunk_stock.hpp"
#include "transport/shm/doorbells.hpp"
#include "transport/shm/mailroom.hpp"

namespace weft::impl {

/// A receiver's `Mailroom`, as one process has mapped it.
struct MappedMailroom : Mailroom {
  [[nodiscard]] std::byte* memory_of(ChunkId chunk) const {
    const std::size_t index = chunk - ChannelMemory::first_shared_chunk;
    return chunks_memory.get() + index * ChannelMemory::chunk_size;
  }

  /// Null where channels have chunks of their own.
  Mapping chunks_memory;
};

class ChannelWriter {
 public:
  /// The reading process.
  struct Receiver {
    Doorbell& doorbell;
    MappedMailroom mailroom;
  };

  /// Announces the channel, which lies at `offset` in the node's file. `self` is a local rank, or
  /// `no_rank` if the receiver is of another job.
  ChannelWriter(ChannelMemory& memory, FileOffset offset, const ChannelShape& shape,
                ChunkStock& chunks, Rank self, Receiver receiver);

  [[gnu::always_inline]] Posted post(const Header& header, const View& payload) {
    if (!ChannelMemory::fits_in_cell(payload.size) || !payload.is_contiguous() ||
        written_.cells - consumed_.cells == shape_.cells) [[unlikely]] {
      return post_any(Header{header}, View{payload});
    }
    ChannelMemory::Cell& cell = shape_.cell_at(memory_, written_);
    copy_short(cell.payload.data(), payload.base, payload.size);
    publish(cell, header, ChannelMemory::no_chunk);
    return Posted::done;
  }

  [[nodiscard]] ChannelMemory& memory() const { return memory_; }
  /// Stands for the packets so far.
  [[nodiscard]] std::uint32_t mark() const { return written_.cells; }
  [[nodiscard]] bool has_been_read(std::uint32_t mark) const {
    const std::uint32_t read = memory_.consumed.load(std::memory_order_relaxed).cells;
    return written_.cells - read <= written_.cells - mark;
  }

 private:
  [[gnu::always_inline]] void publish(ChannelMemory::Cell& cell, const Header& header,
                                      ChunkId chunk) {
    cell.chunk = chunk;
    cell.header.kind = header.kind;
    cell.header.size = header.size;
    cell.header.envelope = header.envelope;
    cell.stamp.store(++written_.cells, std::memory_order_release);
    // A real fence would stall each send. Instead a reader that parks a channel polls it once more,
    // long after this store has left the processor.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (memory_.is_parked.load(std::memory_order_relaxed)) [[unlikely]] {
      announce();
    }
    receiver_.doorbell.ring();
  }

  Posted post_any(const Header& header, const View& payload);
  bool write_outside_cell(const View& payload, ChunkId& chunk);
  bool has_room_up_to(ChannelMemory::Position end);
  void set_blocked(bool blocked);
  void announce();
  void announce_as_guest();

  ChannelMemory& memory_;
  ChannelMemory::Position written_;
  ChannelMemory::Position consumed_;
  ChannelShape shape_;
  Rank self_;
  FileOffset offset_;
  Receiver receiver_;
  ChunkStock& chunks_;
  Copier copier_{Copier::For::another_core};
};

class ChannelReader {
 public:
  /// What a context's readers share.
  struct Home {
    MappedMailroom mailroom;
    Doorbells senders;
  };

  ChannelReader(ChannelMemory& memory, const ChannelShape& shape, ChunkStock& chunks,
                Process writer, Doorbell& doorbell, const Home& home)
      : memory_{memory},
        next_{&shape.cell_at(memory, read_)},
        shape_{shape},
        writer_{writer},
        chunks_{chunks},
        doorbell_{doorbell},
        home_{home} {}

  [[nodiscard]] ChannelMemory& memory() const { return memory_; }
  /// Stands for the packets that have been taken.
  [[nodiscard]] std::uint32_t mark() const { return read_.cells; }
  [[nodiscard]] bool has_packet() const {
    return next_->stamp.load(std::memory_order_acquire) == read_.cells + 1;
  }

  // These need `has_packet()`.
  [[nodiscard]] const Header& header() const { return next_->header; }

  /// Calls `use(header, payload)`, and then frees the packet's room.
  [[gnu::always_inline]] void take(const auto& use) {
    const ChannelMemory::Cell& cell = *next_;
    const std::uint32_t size = cell.header.size;
    const bool is_in_cell = ChannelMemory::fits_in_cell(size);
    use(cell.header, std::span{is_in_cell ? cell.payload.data() : find_payload(cell), size});
    if (!is_in_cell && cell.chunk != ChannelMemory::no_chunk) free_chunk(cell.chunk);
    ++read_.cells;
    next_ = &shape_.cell_at(memory_, read_);
    memory_.consumed.store(read_, std::memory_order_release);
    if (memory_.writer_is_blocked.load(std::memory_order_relaxed)) doorbell_.ring();
  }
  [[gnu::always_inline]] void deliver(PacketSink& sink) {
    take([&](const Header& header, auto payload) { sink.deliver(writer_, header, payload); });
  }

 private:
  const std::byte* find_payload(const ChannelMemory::Cell& cell);
  void free_chunk(ChunkId chunk);

  ChannelMemory& memory_;
  ChannelMemory::Position read_;
  const ChannelMemory::Cell* next_;
  ChannelShape shape_;
  Process writer_;
  ChunkStock& chunks_;
  Doorbell& doorbell_;
  const Home& home_;
};

}  // namespace weft::impl
