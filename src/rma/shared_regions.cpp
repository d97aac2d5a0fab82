#include "rma/shared_regions.hpp"

#include <algorithm>

#include "process/process_table.hpp"

namespace weft::impl::rma {
namespace {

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
  const std::optional<FileOffset> offset = own_ranges_.offset_of(memory);
  region.owner = node_.self();
  region.permission = permission;
  region.buffer = {{reinterpret_cast<RemoteAddress>(memory.data()), offset.value_or(0)},
                   offset ? RemoteBuffer::Kind::mapped : RemoteBuffer::Kind::plain};
  region.size = memory.size();
  region.id.store(id, std::memory_order_release);
}

bool SharedRegions::is_being_copied(const Place& place) const {
  if (place.region->users == 0) return false;
  if (count_losses() == 0) return true;
  return std::ranges::any_of(node_.members().members(), [&](Process member) {
    return node_.mailroom(member, context_).region_in_use() == place.offset && !loss_of(member);
  });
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

}  // namespace weft::impl::rma
