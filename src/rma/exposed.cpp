#include "rma/exposed.hpp"

#include "base/backoff.hpp"
#include "rma/access.hpp"

namespace weft::impl::rma {

Descriptor Exposed::descriptor() const {
  const Region& region = *region_;
  const RegionOptions& options = region.options;
  Descriptor descriptor{.id = region.id,
                        .length = region.memory.size,
                        .value = options.value,
                        .owner = access().site().self,
                        .permission = options.permission};
  if (!region.is_one_piece()) return descriptor;
  descriptor.shared_region = region.place.offset;
  if (region.registration && options.outlives_transfers) {
    descriptor.keying = Keying::carried;
    descriptor.registered = region.registration->where();
  } else if (options.registering == Registering::on_first_use || !options.outlives_transfers) {
    descriptor.keying = Keying::on_request;
  }
  return descriptor;
}

bool Exposed::register_now() {
  return access().regions_.register_memory(*region_) ||
         !access().endpoints_.transport().registers_memory() || !region_->is_one_piece();
}

void Exposed::set_mode(Registering registering, bool deregisters) {
  region_->options.registering = registering;
  region_->options.deregisters = deregisters;
}

bool Exposed::try_withdraw() {
  if (!region_) return true;
  region_->close();
  if (access().regions_.is_idle(*region_)) region_.reset();
  return !region_;
}

void Exposed::Drop::operator()(Region* region) const {
  region->close();
  // An origin's copy in the node ends by itself, and the context that is held here must not be
  // polled.
  spin_until([&] { return !access->regions_.is_being_copied(*region); });
  if (region->holds != 0) access->target_.recall(*region);
  access->regions_.drop(*region);
}

}  // namespace weft::impl::rma
