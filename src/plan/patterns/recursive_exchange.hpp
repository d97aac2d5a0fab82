#pragma once

#include "plan/team.hpp"

namespace weft::impl {

/// One round of a recursive exchange, on a team whose size is a power of the radix, above 1.
///
/// Set the members out in rows of `radix`. Each exchanges within its row, and the remaining rounds
/// run within its column. Rows hold consecutive members, so reductions keep rank order.
struct RecursiveExchange {
  RecursiveExchange(const Team& team, int radix)
      : row{team.subteam({.first = team.self() / radix * radix, .count = radix})},
        column{team.subteam(
            {.first = team.self() % radix, .count = team.size() / radix, .stride = radix})} {}

  Team row;
  Team column;
};

}  // namespace weft::impl
