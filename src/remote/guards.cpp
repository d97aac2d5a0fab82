#include "remote/guards.hpp"

namespace weft::impl::remote {
namespace {

// Nobody tells a process that memory has been freed, and the kernel allows some 65,000 mappings.
constexpr std::size_t most_mapped_ranges = 4096;

Guard* guard_in(const Mapping& page, FileOffset offset) {
  return reinterpret_cast<Guard*>(page.get() + offset % region_alignment);
}

}  // namespace

Guards::Place Guards::add() {
  if (next_ % region_alignment == 0) {
    const FileOffset page = node_.reserve(region_alignment);
    own_pages_.push_back(node_.file().map(page, region_alignment));
    next_ = page;
  }
  const FileOffset offset = std::exchange(next_, next_ + sizeof(Guard));
  return {guard_in(own_pages_.back(), offset), offset};
}

void Guards::open(Guard& guard, ExposureId id, std::span<std::byte> memory, Permission permission) {
  const MappedRange* const home = own_ranges_.find(memory);
  guard.owner = node_.self();
  guard.permission = permission;
  guard.address = reinterpret_cast<RemoteAddress>(memory.data());
  guard.size = memory.size();
  guard.home = home != nullptr ? *home : MappedRange{};
  guard.id.store(id, std::memory_order_release);
}

// Nothing is written before the id has been found there, since the offset may be any number.
Guard* Guards::find(const Descriptor& descriptor) {
  const FileOffset start = descriptor.guard / region_alignment * region_alignment;
  if (descriptor.guard % sizeof(Guard) != 0) return nullptr;
  auto page = peers_pages_.find(start);
  if (page == peers_pages_.end()) [[unlikely]] {
    if (!node_.is_reserved(start)) return nullptr;
    page = peers_pages_.emplace(start, node_.file().map(start, region_alignment)).first;
  }
  Guard* const guard = guard_in(page->second, descriptor.guard);
  return is_exposure_id(descriptor.id) && guard->id == descriptor.id ? guard : nullptr;
}

std::byte* Guards::map(const Guard& guard) {
  const MappedRange& home = guard.home;
  if (home.size == 0) return nullptr;
  auto range = peers_ranges_.find(home.offset);
  if (range == peers_ranges_.end()) [[unlikely]] {
    if (peers_ranges_.size() == most_mapped_ranges) peers_ranges_.clear();
    try {
      range = peers_ranges_.emplace(home.offset, node_.file().map(home.offset, home.size)).first;
    } catch (const Error&) {
      return nullptr;  // the other routes need no address space
    }
  }
  return range->second.get() + (guard.address - home.address);
}

}  // namespace weft::impl::remote
