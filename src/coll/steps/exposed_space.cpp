#include "coll/steps/exposed_space.hpp"

#include <utility>

namespace weft::impl {

void ExposedSpace::open(rma::Access& access, int ranks, const View& memory,
                        rma::Registering registering) {
  const std::size_t counters = counter_of(Rank{ranks}, 0);
  if (counters_.size() != counters) counters_ = std::vector<rma::Counter>(counters);
  for (rma::Counter& counter : counters_) counter.store(0, std::memory_order_relaxed);
  peers_.assign(ranks, {});
  next_ = 1;
  ended_ = 0;
  memory_ = memory;
  exposed_ = access.expose(memory, {.permission = rma::Permission::write | rma::Permission::signal,
                                    .registering = registering,
                                    .outlives_transfers = true,
                                    .counters = counters_,
                                    .observer = this});
  greetings_.fill(exposed_.descriptor());
  for (std::size_t i = 0; i < greetings_.size(); ++i) greetings_[i].value = i;
}

void ExposedSpace::open_bank(rma::Access& access, int ranks, std::size_t half_size, Use use) {
  const std::size_t size = 2 * round_up(half_size, cache_line);
  std::byte* const memory = use == Use::many_calls && access.site().shares_memory
                                ? mapped_bank_.emplace(*access.site().node, size).bytes().data()
                                : private_bank_.reserve(size);
  open(access, ranks, View::of(memory, size), rma::Registering::now);
}

void ExposedSpace::close() {
  exposed_ = {};
  mapped_bank_.reset();
  private_bank_.trim();
}

View ExposedSpace::greeting(std::optional<std::uint16_t> signalled) const {
  return View::of(&greetings_[signalled ? *signalled + 1 : 0], sizeof(rma::Descriptor));
}

void ExposedSpace::meet(Rank rank, std::uint64_t sequence_number) {
  Peer& met = peers_[rank];
  met.is_known = true;
  if (met.theirs.value != 0 && met.theirs.value <= counters_per_partner) {
    const auto counter = static_cast<std::uint16_t>(met.theirs.value - 1);
    if (!has_heard(rank, counter, sequence_number))
      counters_[counter_of(rank, counter)] = sequence_number;
  }
  on_signal(counter_of(rank, 0));
}

void ExposedSpace::on_signal(std::size_t counter) {
  StepIndex& parked = peers_[counter / counters_per_partner].parked;
  if (parked != no_step) stirred_.push(std::exchange(parked, no_step));
}

}  // namespace weft::impl
