#include "plan/patterns/knomial_tree.hpp"

#include <algorithm>
#include <cstdint>

namespace weft::impl {

KnomialTree::KnomialTree(const Team& team, int root, int radix) {
  subtree_ = {team.self(), 1};
  const auto run_from = [&](std::int64_t first, std::int64_t width) {
    return Members{static_cast<int>(first), static_cast<int>(std::min(width, team.size() - first))};
  };
  for (std::int64_t width = 1; width < team.size(); width *= radix) {
    const std::int64_t wider = width * radix;
    const Members run = run_from(team.self() / wider * wider, wider);
    const int leader = run.first <= root && root < run.end() ? root : run.first;
    if (leader != team.self()) {
      parent_ = leader;
      return;
    }
    const auto own = static_cast<int>((team.self() - run.first) / width);
    const auto others = static_cast<int>((run.count - 1) / width);
    for (int turn = 0; turn < others; ++turn) {
      children_.push_back(run_from(run.first + outward_from(own, turn) * width, width));
    }
    subtree_ = run;
  }
}

}  // namespace weft::impl
