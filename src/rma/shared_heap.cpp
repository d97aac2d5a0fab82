#include "rma/shared_heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/if_memory_allows.hpp"

namespace weft::impl::rma {
namespace {

constexpr std::size_t huge_page = 2 << 20;

}  // namespace

SharedHeap::SharedHeap(Node& node, std::size_t size)
    : node_{node},
      memory_{node, round_up(size, huge_page), MappedMemory::Pages::come_and_go},
      page_(::sysconf(_SC_PAGESIZE)) {
  // The system grants them only if its `shmem_enabled` allows.
  ::madvise(range().data(), range().size(), MADV_HUGEPAGE);
  zeros_.add({0, range().size()});
}

// As with glibc, arrays whose size is a power of two lie an odd number of pages apart, and so do
// not all fall in the same sets of a cache.
std::size_t SharedHeap::pages_for(std::size_t size) const { return round_up(size + 1, page_); }

std::byte* SharedHeap::allocate(std::size_t size, std::size_t alignment, bool is_zeroed) {
  if (is_private_ || std::max(size, alignment) >= range().size()) return nullptr;
  const std::optional<Extent> used = take_from(kept_, pages_for(size), alignment);
  const std::optional<Extent> block = used ? used : take_from(zeros_, pages_for(size), alignment);
  if (!block) return nullptr;
  cover(block->end());
  blocks_.emplace(block->start, block->size);
  if (used && is_zeroed) std::memset(at(block->start), 0, size);
  return at(block->start);
}

std::optional<Extent> SharedHeap::take_from(FreeExtents& free, std::size_t size,
                                            std::size_t alignment) {
  const std::size_t slack = alignment > page_ ? alignment - page_ : 0;
  const std::optional<std::size_t> start = free.take(size + slack);
  if (!start) return std::nullopt;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(at(*start)) % alignment;
  free.add({*start, lead});
  free.add({*start + lead + size, slack - lead});
  return Extent{*start + lead, size};
}

std::byte* SharedHeap::resize(std::byte* block, std::size_t size) {
  const Extent old{static_cast<std::size_t>(block - range().data()), size_of(block)};
  if (is_private_ || old.size == 0 || size >= range().size() / 2) return nullptr;
  // A block that moves gets a quarter more, so that growing by small steps takes linear time.
  const std::size_t ample = pages_for(size + size / 4);
  if (size <= old.size) {
    if (ample >= old.size) return block;
    blocks_[old.start] = pages_for(size);
    give_back({old.start + pages_for(size), old.size - pages_for(size)});
    return block;
  }
  if (try_grow(old.start, pages_for(size))) return block;
  std::byte* const moved = allocate(ample - 1, 1, false);
  if (moved == nullptr) return nullptr;
  move(old, moved);
  release(block);
  return moved;
}

bool SharedHeap::try_grow(std::size_t start, std::size_t size) {
  std::size_t& old_size = blocks_[start];
  const std::size_t end = start + old_size;
  const std::size_t used = std::min(kept_.size_at(end), size - old_size);
  const std::size_t rest = size - old_size - used;
  if (zeros_.size_at(end + used) < rest) return false;
  cover(start + size);
  old_size += kept_.take_at(end, used) + zeros_.take_at(end + used, rest);
  return true;
}

// A block that is longer than all that is kept goes to zeros. So its untouched pages can stay so,
// and the others are given back as they are copied.
void SharedHeap::move(Extent from, std::byte* to) {
  if (from.size <= most_kept) {
    std::memcpy(to, at(from.start), from.size);
    return;
  }
  const FileOffset start = memory_.offset() + from.start;
  for (std::size_t done = 0; done < from.size;) {
    const FileExtent touched = node_.file().touched_from(start + done);
    const std::size_t end = std::min(touched.end - start, from.size);
    for (done = std::min(touched.start - start, from.size); done < end;) {
      const std::size_t piece = std::min(most_kept, end - done);
      std::memcpy(to + done, at(from.start + done), piece);
      node_.file().discard(start + done, piece);
      done += piece;
    }
  }
}

bool SharedHeap::release(std::byte* block) {
  const auto found = blocks_.extract(block - range().data());
  if (!found) return false;
  if (is_private_) {
    ::madvise(block, found.mapped(), MADV_DONTNEED);
  } else {
    give_back({found.key(), found.mapped()});
  }
  return true;
}

std::size_t SharedHeap::size_of(const std::byte* block) const {
  const auto found = blocks_.find(block - range().data());
  return found != blocks_.end() ? found->second : 0;
}

void SharedHeap::give_back(Extent extent) {
  if_memory_allows([&] {
    kept_.add(extent);
    while (kept_.total() > most_kept) {
      const Extent longest = kept_.take_longest();
      node_.spans().free(memory_.offset() + longest.start, longest.size);
      zeros_.add(longest);
    }
  });
}

void SharedHeap::cover(std::size_t end) {
  if (end <= covered_) return;
  const std::span used = range().first(round_up(end, huge_page));
  if (snapshot_) {
    snapshot_->grow_to(used.size());
  } else {
    snapshot_.emplace(node_.file(), memory_.offset(), used);
  }
  ::madvise(at(covered_), used.size() - covered_, MADV_DODUMP);
  covered_ = used.size();
}

}  // namespace weft::impl::rma
