#include "watchdog/node_tree.hpp"

#include <algorithm>

namespace weft::impl::watchdog {

NodeTree::Subtree NodeTree::root() const {
  return among(0, nodes_.count_hosts()).value_or(Subtree{});
}

std::vector<NodeTree::Subtree> NodeTree::children_of(const Subtree& parent) const {
  constexpr std::int64_t most_children = 16;
  const std::int64_t below = std::min(parent.end, nodes_.count_hosts()) - parent.first - 1;
  const std::int64_t count = std::min(below, most_children);
  const auto first_of = [&](int child) {
    return parent.first + 1 + static_cast<int>(below * child / count);
  };
  std::vector<Subtree> children;
  for (int child = 0; child < count; ++child) {
    if (const auto live = among(first_of(child), first_of(child + 1))) children.push_back(*live);
  }
  return children;
}

Process NodeTree::superior_of(Process process) const {
  const int node = nodes_.host_of(process);
  for (Subtree parent = root();;) {
    const std::vector<Subtree> children = children_of(parent);
    const auto child = std::ranges::upper_bound(children, node, {}, &Subtree::end);
    if (parent.first == node || child == children.end() || child->leader == process) {
      return parent.leader;
    }
    parent = *child;
  }
}

std::vector<int> NodeTree::live_on(int node) const {
  std::vector<int> live;
  for (const Process process : nodes_.on_host(node).members()) {
    if (!processes_.is_gone(process)) live.push_back(process);
  }
  return live;
}

RankSet NodeTree::live_in(const Subtree& subtree) const {
  RankSet live;
  for (int node = subtree.first; node < subtree.end; ++node) live.add(RankSet::of(live_on(node)));
  return live;
}

std::optional<NodeTree::Subtree> NodeTree::among(int first, int end) const {
  for (int node = first; node < end; ++node) {
    if (const Process usual = nodes_.first_on(node); !processes_.is_gone(usual)) {
      return Subtree{node, end, usual};
    }
    if (const std::vector<int> live = live_on(node); !live.empty()) {
      return Subtree{node, end, Process{live.front()}};
    }
  }
  return std::nullopt;
}

}  // namespace weft::impl::watchdog
