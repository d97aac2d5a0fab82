// Deals out `MappedMemory`: short blocks from slabs of one size, long ones as ranges of their own.
// Its metadata is kept apart from the blocks, which peers can write to. It is not thread-safe.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "rma/fork_snapshot.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl::rma {

/// With its swap space.
std::size_t host_memory();
/// Fails for more than the host has. The node's file is sparse and would take any size, only for
/// the process to be killed later.
void require_available(std::size_t size);

class Heap {
 public:
  explicit Heap(Node& node) : node_{&node} {}

  struct Block {
    std::byte* start = nullptr;
    /// The block is the first from a range that has just been mapped.
    bool is_in_new_range = false;
  };
  /// Aligned at least to a cache line, and from a page's size on to a page.
  Block allocate(std::size_t size, std::size_t alignment);
  /// Says whether that is the start of a block in use.
  bool release(const void* start);
  /// For a child of `fork`, which has private copies only of the slabs in use. It gives out no
  /// other memory of its parent's, and maps private memory from now on.
  void leave_node();

 private:
  struct Slab {
    Slab(std::unique_ptr<MappedMemory> mapped, std::size_t size, std::size_t blocks);

    std::unique_ptr<MappedMemory> memory;
    std::size_t block_size;
    std::vector<bool> is_used;
    std::vector<std::size_t> free_blocks;
    /// While a block is in use. It goes before the memory does.
    std::optional<CopiedAtFork> snapshot;
  };

  /// Returns its first block, which is still free.
  Block add_slab(std::size_t block_size, std::size_t blocks, std::size_t alignment);
  bool stays_open(std::byte* slab, std::size_t block_size, bool is_empty);
  std::unique_ptr<MappedMemory> take_spare(std::size_t size);
  void keep_spare(std::unique_ptr<MappedMemory> memory);

  /// Null in a child of `fork`.
  Node* node_;
  /// By their first blocks.
  std::map<std::byte*, Slab, std::less<>> slabs_;
  /// By the size of their blocks, those that have a free one.
  std::map<std::size_t, std::set<std::byte*>> open_slabs_;
  /// The latest first. They are faulted in, mapped by peers and registered already.
  std::list<std::unique_ptr<MappedMemory>> spares_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace weft::impl::rma
