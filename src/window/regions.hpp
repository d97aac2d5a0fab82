// The memory that this rank has opened in a window, by its offset from the window's base. All
// functions need the context entered.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "data/strided_run.hpp"
#include "rma/exposed.hpp"

namespace weft::impl::window {

class Regions {
 public:
  /// Fails if the region overlaps another. `exposed` may be empty.
  void add(std::int64_t offset, std::size_t size, rma::Exposed exposed);
  /// Fails unless a region starts there. The result is still to be withdrawn.
  rma::Exposed remove(std::int64_t offset);

  /// Whether every run lies in open memory. It may cross from one region into the next.
  [[nodiscard]] bool cover(const StridedRun& run) const;
  /// Empty unless one exposed region holds all of it.
  [[nodiscard]] rma::Descriptor describe(std::int64_t offset, std::size_t size) const;

 private:
  struct Region {
    AddressRange reach;
    rma::Exposed exposed;
  };

  /// The region that has this byte, or null.
  [[nodiscard]] const Region* find(std::int64_t offset) const;
  [[nodiscard]] bool cover(AddressRange reach) const;

  /// By their ends.
  std::map<std::int64_t, Region> regions_;
  /// Regions of no size, which overlap nothing and only have to be detached.
  std::multiset<std::int64_t> empty_;
};

}  // namespace weft::impl::window
