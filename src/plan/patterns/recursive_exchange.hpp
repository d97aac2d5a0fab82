// Recursive k-ing, on a team whose size is a power of the radix. In each round a member meets those
// whose numbers differ from its own in one digit, from the lowest digit up. So it has always heard
// from a run of consecutive members, and reductions keep rank order.
#pragma once

#include "plan/ir/team.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {

struct Round {
  /// The `radix` members that meet.
  Team row;
  /// The members of the whole team that the row's first has heard from before this round.
  Members first_run;

  [[nodiscard]] Members heard_by(int peer) const {
    return {first_run.first + peer * first_run.count, first_run.count};
  }
};

void for_each_round(const Team& team, int radix, auto visit) {
  for_each_power(team.size(), radix, [&](int stride) {
    const int start = team.self() - team.self() % (stride * radix);
    const int first = start + team.self() % stride;
    visit(Round{team.subteam({.first = first, .count = radix, .stride = stride}), {start, stride}});
  });
}

}  // namespace weft::impl
