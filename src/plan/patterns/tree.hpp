#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/ir/team.hpp"

namespace weft::impl {

/// This member's place in a tree whose every subtree is a run of consecutive members. So reductions
/// keep rank order, and a subtree's blocks travel as one slice.
class Tree {
 public:
  [[nodiscard]] std::optional<int> parent() const { return parent_; }
  /// This member and all below it.
  [[nodiscard]] Members subtree() const { return subtree_; }
  /// The children's subtrees, each led by its first member. The shallowest come first, and each
  /// adjoins this member or an earlier one.
  [[nodiscard]] std::span<const Members> children() const { return children_; }
  /// The order in which to hand data down.
  [[nodiscard]] std::vector<Members> deepest_first() const {
    return {children_.rbegin(), children_.rend()};
  }

 protected:
  std::optional<int> parent_;
  Members subtree_;
  std::vector<Members> children_;
};

}  // namespace weft::impl
