#include "transport/shm/channel.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t chunk_worthy_from = 512;
// When all chunks are in flight, longer payloads wait for one: the ring would be slower.
constexpr std::size_t overflow_up_to = 8 << 10;

}  // namespace

ChannelWriter::ChannelWriter(ChannelMemory& memory, FileOffset offset, const ChannelShape& shape,
                             ChunkStock& chunks, Rank self, Receiver receiver)
    : memory_{memory},
      shape_{shape},
      self_{self},
      offset_{offset},
      receiver_{std::move(receiver)},
      chunks_{chunks} {
  memory.consumed.store(consumed_, std::memory_order_relaxed);
  if (self != no_rank) receiver_.mailroom.channel_of(self) = offset;
  announce();
}

Posted ChannelWriter::post_any(const Header& header, const View& payload) {
  ChannelMemory::Cell& cell = shape_.cell_at(memory_, written_);
  ChunkId chunk = ChannelMemory::no_chunk;
  const bool is_in_cell = ChannelMemory::fits_in_cell(payload.size);
  const bool has_room = has_room_up_to({written_.cells + 1, written_.bytes}) &&
                        (is_in_cell || write_outside_cell(payload, chunk));
  set_blocked(!has_room);
  if (!has_room) return Posted::retry;
  if (is_in_cell) copy(View::of(cell.payload.data(), payload.size), payload);
  publish(cell, header, chunk);
  return Posted::done;
}

bool ChannelWriter::write_outside_cell(const View& payload, ChunkId& chunk) {
  if (shape_.chunks == 0 && payload.size > shape_.ring_size / 2) {
    const std::optional<std::uint32_t> index = receiver_.mailroom.take_chunk();
    if (!index) return false;
    chunk = static_cast<ChunkId>(ChannelMemory::first_shared_chunk + *index);
    copier_.copy(View::of(receiver_.mailroom.memory_of(chunk), payload.size), payload);
    return true;
  }
  if (payload.size >= chunk_worthy_from && chunks_.is_open()) {
    chunks_.prepare_for(payload.size);
    const bool is_warm = chunks_.has_warm();
    chunk = chunks_.take();
    if (chunk != ChannelMemory::no_chunk) {
      const View room = View::of(chunks_.memory_of(chunk), payload.size);
      is_warm ? copy(room, payload) : copier_.copy(room, payload);
      return true;
    }
    if (payload.size > overflow_up_to) return false;
  }
  ChannelMemory::Position end = written_;
  std::byte* const place = shape_.pass(memory_, end, static_cast<std::uint32_t>(payload.size));
  if (!has_room_up_to(end)) return false;
  copy(View::of(place, payload.size), payload);
  written_ = end;
  return true;
}

// The reader's position is read only when the last one seen is not enough, so that its cache line
// stays with the reader.
bool ChannelWriter::has_room_up_to(ChannelMemory::Position end) {
  const auto fits = [&] {
    return end.cells - consumed_.cells <= shape_.cells &&
           end.bytes - consumed_.bytes <= shape_.ring_size;
  };
  if (fits()) return true;
  consumed_ = memory_.consumed.load(std::memory_order_acquire);
  return fits();
}

void ChannelWriter::set_blocked(bool blocked) {
  if (memory_.writer_is_blocked.load(std::memory_order_relaxed) == blocked) return;
  memory_.writer_is_blocked.store(blocked, std::memory_order_relaxed);
}

void ChannelWriter::announce() {
  memory_.is_parked = false;
  self_ != no_rank ? receiver_.mailroom.add_news(self_) : announce_as_guest();
}

// A guest has no bit in the receiver's mailroom, so its channel joins a list.
void ChannelWriter::announce_as_guest() {
  if (memory_.is_in_news.exchange(true)) return;
  std::atomic<FileOffset>& latest = receiver_.mailroom.guests_news();
  for (FileOffset earlier = latest;;) {
    memory_.earlier_news = earlier;
    if (latest.compare_exchange_weak(earlier, offset_)) break;
  }
  receiver_.mailroom.mark_news();
}

const std::byte* ChannelReader::find_payload(const ChannelMemory::Cell& cell) {
  if (cell.chunk == ChannelMemory::no_chunk) return shape_.pass(memory_, read_, cell.header.size);
  if (cell.chunk >= ChannelMemory::first_shared_chunk) return home_.mailroom.memory_of(cell.chunk);
  chunks_.prepare_for(cell.header.size);
  return chunks_.memory_of(cell.chunk);
}

void ChannelReader::free_chunk(ChunkId chunk) {
  if (chunk < ChannelMemory::first_shared_chunk) return chunks_.keep(chunk);
  if (home_.mailroom.free_chunk(chunk - ChannelMemory::first_shared_chunk)) home_.senders.ring();
}

}  // namespace weft::impl
