#pragma once

#include "plan/patterns/tree.hpp"

namespace weft::impl {

/// A balanced tree in which no member has more than `radix` children. Its root is member 0; rotate
/// the team for another.
class NaryTree : public Tree {
 public:
  NaryTree(const Team& team, int radix);
};

}  // namespace weft::impl
