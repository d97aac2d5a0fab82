#pragma once

#include <cstddef>
#include <vector>

#include "plan/blocks.hpp"
#include "plan/call.hpp"
#include "plan/team.hpp"

namespace weft::impl {

/// One fragment of a call in the terms that algorithms take. It knows where data lies in place, so
/// that they need not.
class Arguments {
 public:
  /// `length` is what the fragment covers of each block, where blocks are equal.
  Arguments(const Call& call, const Party& ranks, std::size_t length, int tree_radix);

  /// The blocks that this rank contributes, and those of its result.
  [[nodiscard]] Blocks inputs() const;
  [[nodiscard]] Blocks outputs() const;
  /// The same, where there is one.
  [[nodiscard]] Slice in() const;
  [[nodiscard]] Slice out() const;

  const Party& party;
  Team team;
  int root;
  int radix;
  bool in_place;

 private:
  [[nodiscard]] Blocks blocks_of(Space space) const;

  const Call& call_;
  std::size_t length_;
  std::vector<std::size_t> share_starts_;
};

}  // namespace weft::impl
