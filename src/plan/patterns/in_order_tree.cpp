#include "plan/patterns/in_order_tree.hpp"

#include <bit>

namespace weft::impl {

InOrderTree::InOrderTree(const Team& team, int which) {
  // Count the members from 1, or from 2. The top of a run is the one with the most trailing zeros.
  const auto top_of = [shift = static_cast<unsigned>(which) + 1](int first, int last) {
    const unsigned high = last + shift;
    const unsigned step = std::bit_floor((first + shift - 1) ^ high);
    return static_cast<int>(high / step * step - shift);
  };
  const int self = team.self();
  int first = 0;
  int last = team.size() - 1;
  for (int top = top_of(first, last); top != self; top = top_of(first, last)) {
    parent = top;
    if (self < top) {
      last = top - 1;
    } else {
      first = top + 1;
    }
  }
  if (first < self) children.push_back(top_of(first, self - 1));
  if (self < last) children.push_back(top_of(self + 1, last));
}

}  // namespace weft::impl
