#include "rma/region.hpp"

#include "rma/atomic.hpp"

namespace weft::impl::rma {

Ack Region::check(Permission use, const RemoteRange& range) const {
  if (!allows(options.permission, use)) return Ack::forbidden;
  const bool fits = use == Permission::signal
                        ? range.offset < options.counters.size()
                        : lies_within(range.offset, range.length, memory.size);
  return fits ? Ack::granted : Ack::out_of_range;
}

bool Region::can_update(const RemoteRange& range) const {
  return memory.is_contiguous() &&
         is_aligned(reinterpret_cast<std::uintptr_t>(memory.base) + range.offset, range.length);
}

void Region::raise(const RemoteRange& signal) const {
  Counter& counter = options.counters[signal.offset];
  if (counter.load(std::memory_order_relaxed) >= signal.length) return;
  counter.store(signal.length, std::memory_order_release);
  if (options.observer != nullptr) options.observer->on_signal(signal.offset);
}

void Region::deregister() {
  is_deregistering = key_holders != 0;
  if (!is_deregistering) registration.reset();
}

void Region::end_use_of_key() {
  if (options.deregisters || is_deregistering) deregister();
}

void Region::close() {
  state = State::closed;
  if (place.region != nullptr) place.region->id = 0;
}

}  // namespace weft::impl::rma
