#include "window/regions.hpp"

#include "window/fault.hpp"

namespace weft::impl::window {

void Regions::add(std::int64_t offset, std::size_t size, rma::Exposed exposed) {
  if (size == 0) {
    empty_.insert(offset);
    return;
  }
  const std::optional<AddressRange> reach = StridedRun{offset, size}.reach();
  if (!reach) refuse(Fault::attachment, "{} bytes at {:#x} pass the end of memory", size, offset);
  const auto next = regions_.upper_bound(offset);
  if (next != regions_.end() && next->second.reach.begin < reach->end) {
    refuse(Fault::attachment, "{} bytes at {:#x} overlap the memory that is attached at {:#x}",
           size, offset, next->second.reach.begin);
  }
  regions_.emplace_hint(next, reach->end, Region{*reach, std::move(exposed)});
}

rma::Exposed Regions::remove(std::int64_t offset) {
  if (const auto empty = empty_.find(offset); empty != empty_.end()) {
    empty_.erase(empty);
    return {};
  }
  const Region* const region = find(offset);
  if (region == nullptr || region->reach.begin != offset) {
    refuse(Fault::attachment, "no memory is attached at {:#x}", offset);
  }
  return std::move(regions_.extract(region->reach.end).mapped().exposed);
}

const Regions::Region* Regions::find(std::int64_t offset) const {
  const auto next = regions_.upper_bound(offset);
  return next != regions_.end() && next->second.reach.begin <= offset ? &next->second : nullptr;
}

bool Regions::cover(AddressRange reach) const {
  while (reach.begin < reach.end) {
    const Region* const region = find(reach.begin);
    if (region == nullptr) return false;
    reach.begin = region->reach.end;
  }
  return true;
}

bool Regions::cover(const StridedRun& run) const {
  const std::optional<AddressRange> whole = run.reach();
  if (!whole) return false;
  if (cover(*whole)) return true;
  for (std::int64_t index = 0; std::cmp_less(index, run.count); ++index) {
    const std::int64_t begin = run.offset + index * run.stride;
    if (!cover(AddressRange{begin, begin + static_cast<std::int64_t>(run.length)})) return false;
  }
  return true;
}

rma::Descriptor Regions::describe(std::int64_t offset, std::size_t size) const {
  const Region* const region = find(offset);
  if (region == nullptr || !region->exposed || std::cmp_less(region->reach.end - offset, size)) {
    return {};
  }
  return region->exposed.descriptor().part(offset - region->reach.begin, size);
}

}  // namespace weft::impl::window
