#include "transport/ofi/card_counters.hpp"

#include <utility>

namespace weft::impl {

CardCounters::CardCounters(Domain& domain, std::size_t usual) : domain_{domain} {
  idle_.reserve(usual);
}

Owned<fid_cntr> CardCounters::open() {
  fi_cntr_attr attributes{.events = FI_CNTR_EVENTS_COMP, .wait_obj = FI_WAIT_NONE};
  return open_owned<fid_cntr>("open a counter for a triggered collective", [&](fid_cntr** made) {
    return ::fi_cntr_open(domain_.get(), &attributes, made, nullptr);
  });
}

CardCounter CardCounters::take(std::uint32_t total) {
  if (idle_.empty()) {
    if (opened_ == idle_.capacity()) idle_.reserve(2 * opened_);
    // Counters start near the limit, so that every job replaces some, and not only long jobs.
    CardCounter fresh{open(), limit - 100};
    check_fabric(::fi_cntr_set(fresh.counter.get(), fresh.base), "set a counter");
    idle_.push_back(std::move(fresh));
    ++opened_;
  }
  if (CardCounter& next = idle_.back(); next.base + total > limit) {
    next.worn = std::exchange(next.counter, open());
    next.base = 0;
  }
  CardCounter taken = std::move(idle_.back());
  idle_.pop_back();
  return taken;
}

void CardCounters::give_back(CardCounter counter, std::uint32_t total) {
  counter.base += total;
  counter.worn.reset();
  idle_.push_back(std::move(counter));
}

}  // namespace weft::impl
