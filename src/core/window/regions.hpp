// The memory that this rank has opened in a window, by its offset from the window's base. All
// functions need the context entered.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "data/strips.hpp"
#include "remote/exposed.hpp"

namespace weft::impl::rma {

class Regions {
 public:
  /// Fails if it overlaps another. It need not be exposed.
  void add(std::int64_t offset, std::size_t size, remote::Exposed exposed);
  /// Fails unless one starts there. The result is still to be withdrawn.
  remote::Exposed remove(std::int64_t offset);

  /// Whether every run lies in open memory. It may cross from one region into the next.
  [[nodiscard]] bool cover(const Strip& strip) const;
  /// Empty unless one exposed region holds all of it.
  [[nodiscard]] remote::Descriptor describe(std::int64_t offset, std::size_t size) const;

 private:
  struct Region {
    Reach reach;
    remote::Exposed exposed;
  };

  /// The one that has this byte, or null.
  [[nodiscard]] const Region* find(std::int64_t offset) const;
  [[nodiscard]] bool cover(Reach reach) const;

  /// By their ends.
  std::map<std::int64_t, Region> regions_;
  /// Those of no size, which overlap nothing and only have to be detached.
  std::multiset<std::int64_t> empty_;
};

}  // namespace weft::impl::rma
