// The payload buffers that one of a pair of processes may write.
//
// Writing lines that the other core read last is several times slower than writing lines that this
// core did. So a reader keeps the chunk that it has just read, for its own next packet, and returns
// its coldest in exchange. When data flows one way only, all chunks of the pair go round as one
// long ring, whose lines have left the reader's cache by the time that they are written again.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "transport/shm/channel_memory.hpp"

namespace weft::impl {

class ChunkStock {
 public:
  /// Starts with the chunks of this process's own channel.
  void open(ChannelMemory& outgoing, ChannelMemory& incoming, const ChannelShape& shape) {
    outgoing_ = &outgoing;
    incoming_ = &incoming;
    chunks_each_ = shape.chunks;
    const bool is_first = outgoing.writer <= incoming.writer;
    starts_[is_first ? 0 : 1] = reinterpret_cast<std::byte*>(outgoing_) + shape.chunks_start();
    starts_[is_first ? 1 : 0] = reinterpret_cast<std::byte*>(incoming_) + shape.chunks_start();
    for (std::uint32_t index = 0; index < shape.chunks; ++index) {
      at(coldest_++) = static_cast<ChunkId>(index + (is_first ? 0 : capacity));
    }
  }
  [[nodiscard]] bool is_open() const { return outgoing_ != nullptr; }

  [[nodiscard]] std::byte* memory_of(ChunkId chunk) const {
    return starts_[chunk / capacity] + std::size_t{chunk % capacity} * ChannelMemory::chunk_size;
  }

  /// Call for each payload. The first long one shows that the pair streams, and
  /// faulting all chunks in at once is then much cheaper than page by page.
  void prepare_for(std::size_t size) {
    if (size > ChannelMemory::chunk_size / 4 && !is_populated_) [[unlikely]] {
      is_populated_ = true;
      for (std::byte* const start : starts_)
        populate({start, std::size_t{chunks_each_} * ChannelMemory::chunk_size});
    }
  }

  /// The warmest chunk, or `no_chunk` if all are in flight.
  ChunkId take() {
    if (warm_ > 0) --warm_;
    return has_some() ? at(warmest_++) : ChannelMemory::no_chunk;
  }
  /// Whether `take` gives a chunk that this process read last.
  [[nodiscard]] bool has_warm() const { return warm_ > 0; }

  /// Keeps a chunk that has just been read, and returns the coldest to the peer.
  void keep(ChunkId chunk) {
    if (has_some()) {
      const ChunkId spare = at(--coldest_);
      at(--warmest_) = chunk;
      warm_ = std::min(warm_ + 1, coldest_ - warmest_);
      chunk = spare;
    }
    incoming_->returned[given_ % capacity] = chunk;
    incoming_->returned_count.store(++given_, std::memory_order_release);
  }

 private:
  // Each exchange is one for one, so neither side ever has more than it started with.
  static constexpr std::uint32_t capacity = ChannelMemory::max_chunks;

  ChunkId& at(std::uint32_t position) { return held_[position % capacity]; }

  bool has_some() {
    if (warmest_ != coldest_) return true;
    const std::uint32_t returned = outgoing_->returned_count.load(std::memory_order_acquire);
    while (collected_ != returned) at(coldest_++) = outgoing_->returned[collected_++ % capacity];
    return warmest_ != coldest_;
  }

  ChannelMemory* outgoing_ = nullptr;
  ChannelMemory* incoming_ = nullptr;
  std::array<std::byte*, 2> starts_{};
  std::uint32_t chunks_each_ = 0;
  bool is_populated_ = false;
  std::array<ChunkId, capacity> held_{};
  std::uint32_t warmest_ = 0;
  std::uint32_t coldest_ = 0;
  std::uint32_t warm_ = 0;
  std::uint32_t collected_ = 0;
  std::uint32_t given_ = 0;
};

}  // namespace weft::impl
