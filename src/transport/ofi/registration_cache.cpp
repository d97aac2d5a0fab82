#include "transport/ofi/registration_cache.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

// Cards have room for a limited number of registrations, whatever their lengths.
constexpr std::size_t most_kept_ranges = 1024;
constexpr std::uint64_t every_access = FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE;

}  // namespace

bool Region::serves(std::span<const std::byte> part, std::uint64_t wanted) const {
  return (access & wanted) == wanted && std::less_equal{}(memory.data(), part.data()) &&
         std::less_equal{}(part.data() + part.size(), memory.data() + memory.size());
}

RemoteMemory Region::where(const std::byte* part) const {
  const RemoteMemory start = registration.where();
  return {start.address + static_cast<RemoteAddress>(part - memory.data()), start.key};
}

RegistrationCache::Held RegistrationCache::find(std::span<std::byte> memory, std::uint64_t access) {
  // Of exposures that overlap, only the nearest is tried. A miss merely costs a registration.
  if (auto next = exposed_.upper_bound(memory.data()); next != exposed_.begin()) {
    if ((--next)->second->serves(memory, access)) return next->second;
  }
  return find_mapped(memory);
}

RegistrationCache::Held RegistrationCache::find_mapped(std::span<std::byte> memory) {
  const MappedRange* const found = ranges_.find(memory);
  if (found == nullptr || found->size > capacity_ || found->pages != MappedMemory::Pages::stay) {
    return nullptr;
  }
  const MappedRange range = *found;
  auto kept = mapped_.find(range.offset);
  if (kept == mapped_.end()) {
    sweep();
    while (mapped_bytes_ + range.size > capacity_ || mapped_.size() == most_kept_ranges) {
      forget(std::ranges::min_element(mapped_, {},
                                      [](const auto& one) { return one.second.last_use; }));
    }
    Held region = try_make({reinterpret_cast<std::byte*>(range.address), range.size}, every_access);
    if (!region) return nullptr;
    kept = mapped_.emplace(range.offset, Kept{std::move(region)}).first;
    mapped_bytes_ += range.size;
  }
  kept->second.last_use = ++uses_;
  return kept->second.region;
}

RegistrationCache::Held RegistrationCache::make(std::span<std::byte> memory, std::uint64_t access,
                                                std::uint64_t if_possible) {
  Held region = if_possible != 0 ? try_make(memory, access | if_possible) : nullptr;
  if (!region) region = try_make(memory, access);
  if (!region && !mapped_.empty()) {
    // Cached registrations may have used up the limit on locked memory.
    while (!mapped_.empty()) forget(mapped_.begin());
    region = try_make(memory, access);
  }
  return region;
}

RegistrationCache::Held RegistrationCache::try_make(std::span<std::byte> memory,
                                                    std::uint64_t access) {
  std::optional<Registration> made =
      endpoint_.domain().register_memory(memory, access, endpoint_.receiver());
  return made ? std::make_shared<Region>(Region{memory, access, std::move(*made)}) : nullptr;
}

RegistrationCache::KeptRanges::iterator RegistrationCache::forget(KeptRanges::iterator kept) {
  mapped_bytes_ -= kept->second.region->memory.size();
  return mapped_.erase(kept);
}

void RegistrationCache::forget_dropped() {
  swept_version_ = MappedRanges::version();
  for (auto kept = mapped_.begin(); kept != mapped_.end();) {
    const MappedRange* const range = ranges_.find(kept->second.region->memory);
    kept = range != nullptr && range->offset == kept->first ? std::next(kept) : forget(kept);
  }
}

}  // namespace weft::impl
