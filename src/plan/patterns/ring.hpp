#pragma once

#include "plan/team.hpp"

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

/// Calls `visit` with 1, 2, 4 and so on, while that is below `size`.
void for_each_doubling(int size, auto visit) {
  for (long distance = 1; distance < size; distance *= 2) visit(static_cast<int>(distance));
}

}  // namespace weft::impl
