#pragma once

#include "plan/ir/team.hpp"

namespace weft::impl {

/// A team's members in a circle. Distances are at most once round.
class Ring {
 public:
  explicit Ring(const Team& team) : size_{team.size()}, self_{team.self()} {}

  [[nodiscard]] int ahead(int distance) const { return behind(size_ - distance); }
  [[nodiscard]] int behind(int distance) const {
    return distance <= self_ ? self_ - distance : self_ - distance + size_;
  }

 private:
  int size_;
  int self_;
};

/// Calls `visit` with each power of the radix that is below `size`, from 1 on.
void for_each_power(int size, int radix, auto visit) {
  for (long power = 1; power < size; power *= radix) visit(static_cast<int>(power));
}

/// Calls `visit` with `power` times each digit from 1 on, while that is below `size`.
void for_each_multiple(int size, int radix, int power, auto visit) {
  for (long digit = 1; digit < radix && digit * power < size; ++digit) {
    visit(static_cast<int>(digit * power));
  }
}

}  // namespace weft::impl
