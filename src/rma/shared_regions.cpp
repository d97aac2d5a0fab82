#include "rma/shared_regions.hpp"

namespace weft::impl::rma {
namespace {

// Nobody tells a process that memory has been freed, and the kernel allows some 65,000 mappings.
constexpr std::size_t most_mapped_ranges = 4096;

SharedRegion* region_in(const Mapping& page, FileOffset offset) {
  return reinterpret_cast<SharedRegion*>(page.get() + offset % region_alignment);
}

}  // namespace

SharedRegions::Place SharedRegions::add() {
  if (next_ % region_alignment == 0) {
    const FileOffset page = node_.reserve(region_alignment);
    own_pages_.push_back(node_.file().map(page, region_alignment));
    next_ = page;
  }
  const FileOffset offset = std::exchange(next_, next_ + sizeof(SharedRegion));
  return {region_in(own_pages_.back(), offset), offset};
}

void SharedRegions::open(SharedRegion& region, ExposureId id, std::span<std::byte> memory,
                         Permission permission) {
  const MappedRange* const home = own_ranges_.find(memory);
  region.owner = node_.self();
  region.permission = permission;
  region.address = reinterpret_cast<RemoteAddress>(memory.data());
  region.size = memory.size();
  region.home = home != nullptr ? *home : MappedRange{};
  region.id.store(id, std::memory_order_release);
}

// Nothing is written before the id has been found there, since the offset may be any number.
SharedRegion* SharedRegions::find(const Descriptor& descriptor) {
  const FileOffset start = descriptor.shared_region / region_alignment * region_alignment;
  if (descriptor.shared_region % sizeof(SharedRegion) != 0) return nullptr;
  auto page = peers_pages_.find(start);
  if (page == peers_pages_.end()) [[unlikely]] {
    if (!node_.is_reserved(start)) return nullptr;
    page = peers_pages_.emplace(start, node_.file().map(start, region_alignment)).first;
  }
  SharedRegion* const region = region_in(page->second, descriptor.shared_region);
  return is_exposure_id(descriptor.id) && region->id == descriptor.id ? region : nullptr;
}

std::byte* SharedRegions::map(const SharedRegion& region) {
  const MappedRange& home = region.home;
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
  return range->second.get() + (region.address - home.address);
}

}  // namespace weft::impl::rma
