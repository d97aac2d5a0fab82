#include "rma/heap.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/if_memory_allows.hpp"

namespace weft::impl::rma {
namespace {

constexpr std::size_t least_page = 4 << 10;
constexpr std::size_t longest_short_block = 1 << 20;
constexpr std::size_t least_slab = 1 << 20;
constexpr std::size_t least_blocks_in_slab = 8;
constexpr std::size_t most_spare_bytes = 64 << 20;

}  // namespace

std::size_t host_memory() {
  struct sysinfo host{};
  ::sysinfo(&host);
  return (host.totalram + host.totalswap) * host.mem_unit;
}

void require_available(std::size_t size) {
  const std::size_t total = host_memory();
  if (size > total) {
    fail(Errc::memory, "{} bytes are not available: this host has {} in all", size, total);
  }
}

Heap::Slab::Slab(std::unique_ptr<MappedMemory> mapped, std::size_t size, std::size_t blocks)
    : memory{std::move(mapped)}, block_size{size}, is_used(blocks), free_blocks(blocks) {
  std::iota(free_blocks.rbegin(), free_blocks.rend(), 0);
}

Heap::Block Heap::allocate(std::size_t size, std::size_t alignment) {
  Block block;
  if (size > longest_short_block || alignment > least_page) {
    require_available(std::max(size, alignment));
    block = add_slab(round_up(std::max<std::size_t>(size, 1), region_alignment), 1, alignment);
  } else {
    const std::size_t block_size = std::bit_ceil(std::max({size, alignment, cache_line}));
    std::set<std::byte*>& open = open_slabs_[block_size];
    if (open.empty()) {
      block = add_slab(block_size, std::max(least_slab / block_size, least_blocks_in_slab), 1);
      open.insert(block.start);
    }
    block.start = *open.begin();
    if (slabs_.at(block.start).free_blocks.size() == 1) open.erase(open.begin());
  }
  Slab& slab = slabs_.at(block.start);
  if (node_ != nullptr && !slab.snapshot) {
    slab.snapshot.emplace(node_->file(), slab.memory->offset(), slab.memory->bytes());
  }
  const std::size_t index = slab.free_blocks.back();
  slab.free_blocks.pop_back();
  slab.is_used[index] = true;
  block.start += index * slab.block_size;
  return block;
}

bool Heap::release(const void* start) {
  auto found = slabs_.upper_bound(start);
  if (found == slabs_.begin()) return false;
  auto& [first, slab] = *--found;
  const auto offset =
      reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(first);
  const std::size_t index = offset / slab.block_size;
  if (offset % slab.block_size != 0 || index >= slab.is_used.size() || !slab.is_used[index]) {
    return false;
  }
  slab.is_used[index] = false;
  slab.free_blocks.push_back(index);
  const bool is_empty = slab.free_blocks.size() == slab.is_used.size();
  if (is_empty) slab.snapshot.reset();
  if (slab.is_used.size() > 1 && stays_open(first, slab.block_size, is_empty)) return true;
  if_memory_allows([&memory = slab.memory, this] { keep_spare(std::move(memory)); });
  slabs_.erase(found);
  return true;
}

// The last open slab of a size stays, or a loop with one block would set it up each time.
bool Heap::stays_open(std::byte* slab, std::size_t block_size, bool is_empty) try {
  std::set<std::byte*>& open = open_slabs_[block_size];
  open.insert(slab);
  if (!is_empty || open.size() == 1) return true;
  open.erase(slab);
  return false;
} catch (const std::bad_alloc&) {
  return !is_empty;  // the release of its next block lists it
}

void Heap::leave_node() {
  node_ = nullptr;
  open_slabs_.clear();
  spares_.clear();
  spare_bytes_ = 0;
}

Heap::Block Heap::add_slab(std::size_t block_size, std::size_t blocks, std::size_t alignment) {
  const std::size_t size = block_size * blocks + (alignment > least_page ? alignment : 0);
  std::unique_ptr<MappedMemory> memory = take_spare(size);
  const bool is_new = memory == nullptr && node_ != nullptr;
  if (is_new) memory = std::make_unique<MappedMemory>(*node_, size);
  if (memory == nullptr) memory = std::make_unique<MappedMemory>(size);
  std::byte* const base = memory->bytes().data();
  std::byte* const first = base + -reinterpret_cast<std::uintptr_t>(base) % alignment;
  slabs_.try_emplace(first, std::move(memory), block_size, blocks);
  return {first, is_new};
}

std::unique_ptr<MappedMemory> Heap::take_spare(std::size_t size) {
  const auto fitting = std::ranges::find_if(spares_, [&](const auto& spare) {
    return size <= spare->bytes().size() && spare->bytes().size() <= size + size / 4;
  });
  if (fitting == spares_.end()) return nullptr;
  std::unique_ptr<MappedMemory> memory = std::move(*fitting);
  spares_.erase(fitting);
  spare_bytes_ -= memory->bytes().size();
  return memory;
}

void Heap::keep_spare(std::unique_ptr<MappedMemory> memory) {
  if (memory->bytes().size() > most_spare_bytes) return;
  spare_bytes_ += spares_.emplace_front(std::move(memory))->bytes().size();
  for (; spare_bytes_ > most_spare_bytes; spares_.pop_back()) {
    spare_bytes_ -= spares_.back()->bytes().size();
  }
}

}  // namespace weft::impl::rma
