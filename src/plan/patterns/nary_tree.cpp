#include "plan/patterns/nary_tree.hpp"

#include <algorithm>

namespace weft::impl {

NaryTree::NaryTree(const Team& team, int radix) {
  subtree_ = {0, team.size()};
  while (true) {
    // The members after a leader form nearly equal runs, the longer ones last.
    const int below = subtree_.count - 1;
    const int count = std::min(radix, below);
    children_.clear();
    for (int child = 0, first = subtree_.first + 1; child < count; ++child) {
      children_.push_back({first, below / count + (child < count - below % count ? 0 : 1)});
      first = children_.back().end();
    }
    if (subtree_.first == team.self()) return;
    parent_ = subtree_.first;
    subtree_ =
        *std::ranges::find_if(children_, [&](Members run) { return team.self() < run.end(); });
  }
}

}  // namespace weft::impl
