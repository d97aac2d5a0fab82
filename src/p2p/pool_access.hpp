// How one context's messages use the pool: where its own buffers lie in the node's file, and where
// its peers' buffers appear in this process.
#pragma once

#include <cstdint>
#include <optional>

#include "data/view.hpp"
#include "endpoint/endpoint_table.hpp"
#include "p2p/packets.hpp"
#include "transport/shm/copier.hpp"
#include "transport/shm/copy_loops.hpp"
#include "transport/shm/mapped_memory.hpp"
#include "transport/shm/peer_memory.hpp"

namespace weft::impl {

class PoolAccess {
 public:
  explicit PoolAccess(const Site& site) {
    if (site.shares_memory) memory_.emplace(site.node->spans());
  }

  /// Where a buffer is for `peer`, if it is in one piece and in the pool.
  std::optional<FileOffset> locate(const View& buffer, const Endpoint& peer) {
    if (!peer.is_in_node() || !buffer.is_contiguous()) return std::nullopt;
    return ranges_.offset_of({buffer.base, buffer.size});
  }

  /// A buffer that `peer` has located, until the next `trim`. Null if it is out of reach.
  std::byte* reach(const Endpoint& peer, FileOffset offset, std::size_t size) {
    return memory_ && peer.is_in_node() ? memory_->reach(offset, size) : nullptr;
  }
  void trim() {
    if (memory_) memory_->trim();
  }

  void write(std::byte* to, const View& from, Cts::Writing how) {
    bytes_written += from.size;
    if (how == Cts::Writing::past_caches) return copy_past_caches(to, from.base, from.size);
    (how == Cts::Writing::cached ? cached_writer_ : writer_).copy(View::of(to, from.size), from);
  }

  Copier reader;
  /// Copied straight from and into peers' buffers so far.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;

 private:
  Copier writer_{Copier::Stores::any};
  Copier cached_writer_;
  MappedRanges ranges_;
  std::optional<PeerMemory> memory_;
};

}  // namespace weft::impl
