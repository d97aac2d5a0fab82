// A card's counters, which fragments borrow. They only grow, and thresholds are absolute.
#pragma once

#include <rdma/fi_domain.h>

#include <cstdint>
#include <vector>

#include "transport/ofi/domain.hpp"

namespace weft::impl {

struct CardCounter {
  /// What this counter has counted since its fragment took it.
  [[nodiscard]] std::uint64_t value() const {
    const std::uint64_t raw = ::fi_cntr_read(counter.get());
    return raw > base ? raw - base : 0;  // a card may take a moment to set a new counter
  }

  Owned<fid_cntr> counter;
  /// The counter's value when the fragment took it.
  std::uint64_t base = 0;
  /// The counter that this one has replaced. A provider may look at a counter just after its last
  /// count, so the old counter is closed only once another fragment has run.
  Owned<fid_cntr> worn;
};

class CardCounters {
 public:
  /// Providers keep a counter in 32 bits, and some compare it as signed.
  static constexpr std::uint64_t limit = (1U << 31) - 1;

  /// Up to `usual` counters can be given back without allocating.
  CardCounters(Domain& domain, std::size_t usual);

  /// A counter that can count this much more.
  CardCounter take(std::uint32_t total);
  void give_back(CardCounter counter, std::uint32_t total);

 private:
  Owned<fid_cntr> open();

  Domain& domain_;
  std::vector<CardCounter> idle_;
  std::size_t opened_ = 0;
};

}  // namespace weft::impl
