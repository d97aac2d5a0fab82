#pragma once

#include <optional>
#include <vector>

#include "plan/ir/team.hpp"

namespace weft::impl {

/// This member's place in a binary tree in which each member stands between its two subtrees. The
/// even members are leaves of tree 0, and the odd ones of tree 1.
struct InOrderTree {
  InOrderTree(const Team& team, int which);

  std::optional<int> parent;
  std::vector<int> children;
};

}  // namespace weft::impl
