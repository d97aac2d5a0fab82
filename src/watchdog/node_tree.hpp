// The tree of a job's nodes, down which surveys go and up which alerts come. Each node's first live
// process is its leader, and the leader of the first live node is the coordinator.
#pragma once

#include <optional>
#include <vector>

#include "process/process_mapping.hpp"
#include "process/process_table.hpp"
#include "watchdog/rank_set.hpp"

namespace weft::impl::watchdog {

/// It keeps nothing, and finds each answer in a few steps for each level and each process that has
/// gone.
class NodeTree {
 public:
  /// Consecutive nodes, of which the first has the leader that answers for all.
  struct Subtree {
    int first = 0;
    int end = 0;
    Process leader{};
  };

  NodeTree(const ProcessMapping& nodes, const ProcessTable& processes)
      : nodes_{nodes}, processes_{processes} {}

  /// Some process must be live.
  [[nodiscard]] Subtree root() const;
  [[nodiscard]] std::vector<Subtree> children_of(const Subtree& parent) const;
  /// The next hop towards the coordinator: the node's leader, or for a leader its parent.
  [[nodiscard]] Process superior_of(Process process) const;
  /// Ascending.
  [[nodiscard]] std::vector<int> live_on(int node) const;
  [[nodiscard]] RankSet live_in(const Subtree& subtree) const;

 private:
  /// From the first of these nodes that is live.
  [[nodiscard]] std::optional<Subtree> among(int first, int end) const;

  const ProcessMapping& nodes_;
  const ProcessTable& processes_;
};

}  // namespace weft::impl::watchdog
