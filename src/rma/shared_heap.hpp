// The long blocks of `malloc` under --shared-heap: whole pages of one wide range of the node's
// file. One range lets `free` know its blocks by their addresses, and costs one mapping however
// many there are. It is not thread-safe.
#pragma once

#include <map>
#include <optional>

#include "rma/fork_snapshot.hpp"
#include "rma/free_extents.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl::rma {

class SharedHeap {
 public:
  /// So many freed bytes keep their pages for the next blocks, about as with glibc.
  static constexpr std::size_t most_kept = 64 << 20;

  SharedHeap(Node& node, std::size_t size);

  [[nodiscard]] std::span<std::byte> range() const { return memory_.bytes(); }

  // These two give null, and change nothing, if there is no room.
  std::byte* allocate(std::size_t size, std::size_t alignment, bool is_zeroed);
  std::byte* resize(std::byte* block, std::size_t size);
  /// Says whether that is the start of a block in use.
  bool release(std::byte* block);
  /// 0 unless that is the start of a block in use.
  [[nodiscard]] std::size_t size_of(const std::byte* block) const;

  /// For a child of `fork`, which has a private copy of the blocks. It gets no more from here.
  void leave_node() { is_private_ = true; }

 private:
  [[nodiscard]] std::size_t pages_for(std::size_t size) const;
  [[nodiscard]] std::byte* at(std::size_t offset) const { return range().data() + offset; }
  std::optional<Extent> take_from(FreeExtents& free, std::size_t size, std::size_t alignment);
  bool try_grow(std::size_t start, std::size_t size);
  void move(Extent from, std::byte* to);
  void give_back(Extent extent);
  void cover(std::size_t end);

  Node& node_;
  MappedMemory memory_;
  std::size_t page_;
  /// The sizes of the blocks in use, by their starts.
  std::map<std::size_t, std::size_t> blocks_;
  FreeExtents zeros_;
  /// Freed, and with their pages.
  FreeExtents kept_;
  /// No block has ever reached further. Forks and core dumps take this much.
  std::size_t covered_ = 0;
  std::optional<CopiedAtFork> snapshot_;
  bool is_private_ = false;
};

}  // namespace weft::impl::rma
