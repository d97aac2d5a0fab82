#include "rma/region_table.hpp"

#include <bit>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace weft::impl::rma {
namespace {

// An id is a generation above the region's place in the table.
constexpr int place_bits = 24;
constexpr std::uint64_t most_regions = std::uint64_t{1} << place_bits;

}  // namespace

RegionTable::RegionTable(EndpointTable& endpoints, DeferredWork& reporter)
    : endpoints_{endpoints}, reporter_{reporter}, generation_{random_word()} {
  const Site& site = endpoints.site();
  if (site.shares_memory && site.node->members().size() > 1) {
    shared_ = std::make_unique<SharedRegions>(*site.node, site.context);
  }
}

Region& RegionTable::take_spare() {
  if (spare_.empty()) [[unlikely]] {
    if (regions_.size() == most_regions) {
      fail(Errc::memory, "a rank can have at most {} buffers exposed at once", most_regions);
    }
    spare_.reserve(std::bit_ceil(regions_.size() + 1));  // so that dropping one never allocates
    spare_.push_back(&regions_.emplace_back(Region{.id = regions_.size()}));
  }
  Region& region = *spare_.back();
  if (shared_ && region.place.region == nullptr) region.place = shared_->add();
  spare_.pop_back();
  return region;
}

Region& RegionTable::add(const View& memory, const RegionOptions& options) {
  Region& region = take_spare();
  region.id = exposure_mark | ++generation_ << place_bits | region.id % most_regions;
  region.state = Region::State::open;
  region.memory = memory;
  region.options = options;
  region.earlier_losses = count_losses();
  if (shared_) region.place.region->untold = 0;  // reports for the last region here are ignored
  if (shared_ && region.is_one_piece()) {
    SharedRegion& shared = *region.place.region;
    shared.wants_reports = options.completion_handler != nullptr;
    shared.updates_wake = options.updates_wake;
    shared_->open(shared, region.id, {memory.base, memory.size}, options.permission);
  }
  return region;
}

RegionTable::Found RegionTable::look_up(Permission use, const RemoteRange& range) {
  Region* const region = find_held(range.id);
  if (region == nullptr || region->state != Region::State::open) return {nullptr, Ack::unknown};
  const Ack ack = region->check(use, range);
  return {ack == Ack::granted ? region : nullptr, ack};
}

Region* RegionTable::find_held(ExposureId id) {
  if (id % most_regions >= regions_.size()) return nullptr;
  Region& region = regions_[id % most_regions];
  return region.id == id && region.state != Region::State::dropped ? &region : nullptr;
}

bool RegionTable::is_being_copied(const Region& region) const {
  return shared_ && shared_->is_being_copied(region.place);
}

// An origin that is lost may have made a copy that it will never tell of.
bool RegionTable::is_idle(const Region& region) const {
  if (region.holds != 0 || is_being_copied(region)) return false;
  return !shared_ || region.place.region->untold == 0 || count_losses() != region.earlier_losses;
}

void RegionTable::drop(Region& region) {
  region.state = Region::State::dropped;
  region.registration.reset();
  if (region.holds == 0) spare_.push_back(&region);
}

void RegionTable::release(Region& region) {
  WEFT_ASSERT(region.holds != 0);
  if (--region.holds == 0 && region.state == Region::State::dropped) spare_.push_back(&region);
}

bool RegionTable::register_memory(Region& region) {
  const Rights rights{allows(region.options.permission, Permission::read),
                      allows(region.options.permission, Permission::write)};
  if (!region.registration && region.is_one_piece() && (rights.read || rights.write)) {
    region.registration =
        endpoints_.transport().expose({region.memory.base, region.memory.size}, rights);
  }
  region.is_deregistering = false;
  return region.registration != nullptr;
}

void RegionTable::register_for_use(Region& region) {
  if (region.options.registering == Registering::on_first_use) register_memory(region);
}

void RegionTable::note_access(Region& region, Permission use, const RemoteRange& range) {
  if (region.options.completion_handler == nullptr) return;
  ++region.holds;
  accesses_.push({&region, use, range});
  endpoints_.defer(reporter_);
}

bool RegionTable::report_next() {
  if (accesses_.empty()) return false;
  const auto [region, use, range] = accesses_.pop();
  RemoteCompletionHandler* const handler =
      region->state != Region::State::dropped ? region->options.completion_handler : nullptr;
  release(*region);
  if (handler != nullptr) handler->on_used(use, range);
  return true;
}

}  // namespace weft::impl::rma
