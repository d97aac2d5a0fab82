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

/// A tree of depth ceil(log_radix(size)), whose root has radix - 1 children at each depth.
///
/// Members are not renumbered from the root. Instead each aligned run of radix^k members is led by
/// the root if it is among them, else by the first. So reductions keep rank order and gathers need
/// no rotation, whatever the root.
class KnomialTree : public Tree {
 public:
  KnomialTree(const Team& team, int root, int radix);
};

/// A balanced tree in which no member has more than `radix` children. Its root is member 0; rotate
/// the team for another.
class NaryTree : public Tree {
 public:
  NaryTree(const Team& team, int radix);
};

/// This member's place in a binary tree in which each member stands between its two subtrees. The
/// even members are leaves of tree 0, and the odd ones of tree 1.
struct InOrderTree {
  InOrderTree(const Team& team, int which);

  std::optional<int> parent;
  std::vector<int> children;
};

}  // namespace weft::impl
