#include "window/segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"

namespace weft::impl::window {
namespace {

/// Every process has the memory at the same offset, so it is the mapping that has to move.
Mapping aligned(Mapping mapping, std::size_t alignment) {
  if (reinterpret_cast<std::uintptr_t>(mapping.get()) % alignment == 0) return mapping;
  const std::size_t size = mapping.get_deleter().size;
  void* const found = ::mmap(nullptr, size + alignment, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (found == MAP_FAILED) fail_system("cannot align a window to {} bytes", alignment);
  Mapping room{static_cast<std::byte*>(found), Unmap{size + alignment}};

  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(found) % alignment;
  std::byte* const start = room.get() + lead;
  if (::mremap(mapping.get(), size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
    fail_system("cannot align a window to {} bytes", alignment);
  }
  std::ignore = mapping.release();
  if (lead != 0) ::munmap(found, lead);
  ::munmap(room.release() + lead + size, alignment - lead);
  return Mapping{start, Unmap{size}};
}

}  // namespace

using Posts = std::atomic<std::uint64_t>;

std::size_t Segment::Shape::posts_in_a_row() const {
  return round_up(processes.size(), line_pair / sizeof(Posts));
}

std::size_t Segment::Shape::memory_offset() const {
  return round_up(processes.size() * (sizeof(Control) + posts_in_a_row() * sizeof(Posts)),
                  std::max(alignment, region_alignment));
}

// The spare byte keeps an empty part at the end inside the mapping.
std::size_t Segment::Shape::size() const {
  return round_up(memory_offset() + memory_size + 1, region_alignment);
}

Segment::Segment(Node& node, Shape shape, FileOffset offset)
    : node_{node},
      shape_{std::move(shape)},
      offset_{offset},
      mapping_{aligned(node.file().map(offset, shape_.size()), shape_.alignment)} {
  for (const Process process : shape_.processes) {
    doorbells_.push_back(&node.member(process).doorbell);
  }
}

Segment::~Segment() {
  if (shape_.processes.front() == node_.self()) node_.file().discard(offset_, shape_.size());
}

Posts& Segment::posts(int origin_local_rank, int target_local_rank) const {
  auto* const rows = reinterpret_cast<Posts*>(&control(0) + shape_.processes.size());
  return rows[origin_local_rank * shape_.posts_in_a_row() + target_local_rank];
}

}  // namespace weft::impl::window
