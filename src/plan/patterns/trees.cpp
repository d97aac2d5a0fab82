#include "plan/patterns/trees.hpp"

#include <algorithm>
#include <bit>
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

InOrderTree::InOrderTree(const Team& team, int which) {
  // Count the members from 1, or from 2. The top of a run is the one with the most trailing zeros.
  const auto top_of = [shift = static_cast<unsigned>(which) + 1](int first, int last) {
    const unsigned high = last + shift;
    const unsigned step = std::bit_floor((first + shift - 1) ^ high);
    return static_cast<int>(high / step * step - shift);
  };
  const int self = team.self();
  int first = 0;
  int last = team.size() - 1;
  for (int top = top_of(first, last); top != self; top = top_of(first, last)) {
    parent = top;
    if (self < top) {
      last = top - 1;
    } else {
      first = top + 1;
    }
  }
  if (first < self) children.push_back(top_of(first, self - 1));
  if (self < last) children.push_back(top_of(self + 1, last));
}

}  // namespace weft::impl
