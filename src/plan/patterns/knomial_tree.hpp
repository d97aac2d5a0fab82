#pragma once

#include "plan/patterns/tree.hpp"

namespace weft::impl {

/// A tree of depth ceil(log_radix(size)), whose root has radix - 1 children at each depth.
///
/// Members are not renumbered from the root. Instead each aligned run of radix^k members is led by
/// the root if it is among them, else by the first. So reductions keep rank order and gathers need
/// no rotation, whatever the root.
class KnomialTree : public Tree {
 public:
  KnomialTree(const Team& team, int root, int radix);
};

}  // namespace weft::impl
