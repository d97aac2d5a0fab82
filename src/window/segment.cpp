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

Segment::Segment(Node& node, const Shape& shape, FileOffset offset, bool is_owner)
    : node_{node},
      offset_{offset},
      is_owner_{is_owner},
      mapping_{aligned(node.file().map(offset, shape.size()), shape.alignment)} {}

Segment::~Segment() {
  if (is_owner_) node_.file().discard(offset_, mapping_.get_deleter().size);
}

}  // namespace weft::impl::window
