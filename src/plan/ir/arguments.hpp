#pragma once

#include <cstddef>
#include <vector>

#include "plan/ir/blocks.hpp"
#include "plan/ir/call.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

struct StageSelection;

/// One fragment of a call in the terms that algorithms take. It knows where data lies in place, so
/// that algorithms need not.
class Arguments {
 public:
  /// `length` is what the fragment covers of each block, where blocks are equal.
  Arguments(const Call& call, const TeamInfo& ranks, std::size_t length, int first_radix,
            int later_radix = 0);

  /// What one stage of a longer plan works on. An algorithm takes the slice of a side that has one
  /// block, and the blocks of a side that has one for each member.
  struct Buffers {
    Slice in;
    Slice out;
    Blocks inputs = Blocks::equal(Space::input, 0);
    Blocks outputs = Blocks::equal(Space::output, 0);
  };
  /// For an algorithm that runs on some of the ranks. `root_member` counts within `members`.
  Arguments(const TeamInfo& ranks, const Team& members, const Buffers& buffers, int root_member,
            int first_radix, int later_radix = 0);

  /// The blocks that this rank contributes, and those of its result.
  [[nodiscard]] Blocks inputs() const;
  [[nodiscard]] Blocks outputs() const;
  /// The same, where there is only one block.
  [[nodiscard]] Slice in() const;
  [[nodiscard]] Slice out() const;

  const TeamInfo& team_info;
  Team team;
  int root;
  int radix;
  /// Of the phase that gathers what the first has scattered or reduced; given as 0, it is `radix`.
  int second_radix;
  bool in_place;
  /// For an algorithm that runs others as stages. Null in a stage.
  const StageSelection* stages = nullptr;

 private:
  [[nodiscard]] Blocks blocks_of(Space space) const;

  /// Null for a stage, which has `buffers_` instead.
  const Call* call_ = nullptr;
  Buffers buffers_;
  std::size_t length_ = 0;
  std::vector<std::size_t> share_starts_;
};

}  // namespace weft::impl
