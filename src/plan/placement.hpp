// Where a communicator's ranks lie: on which node, and on which of its sockets.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/team.hpp"

namespace weft::impl {

/// Nodes are numbered in the order of their first ranks. A rank's *seat* is its place among the
/// ranks of its node. Ranks in blocks or dealt round-robin take constant space.
class Placement {
 public:
  /// One rank alone.
  Placement() = default;
  /// The last node may have fewer.
  static Placement in_blocks(int ranks, int ranks_per_node);
  static Placement round_robin(int ranks, int nodes);
  /// Ranks with equal entries share a node.
  static Placement of(std::span<const int> hosts);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int nodes() const { return nodes_; }
  /// The most ranks that a node has.
  [[nodiscard]] int widest() const { return widest_; }
  [[nodiscard]] int narrowest() const { return table_ ? table_->narrowest : size_of(nodes_ - 1); }
  /// Whether each node's ranks follow one another.
  [[nodiscard]] bool is_consecutive() const { return is_consecutive_; }

  [[nodiscard]] int node_of(int rank) const;
  [[nodiscard]] int seat_of(int rank) const;
  [[nodiscard]] int size_of(int node) const;
  [[nodiscard]] Rank rank_at(int node, int seat) const;

  /// Those of `all` on this rank's node.
  [[nodiscard]] Team node_team(const Team& all) const;
  /// The rank in this seat of each node, if all have one and they are evenly spaced.
  [[nodiscard]] std::optional<Team::Choice> row_of(int seat) const;

  /// The socket of each seat, in a list that repeats. A rank needs only that of its own node.
  std::vector<int> sockets;
  [[nodiscard]] int socket_of(int seat) const {
    return sockets.empty() ? 0 : sockets[seat % sockets.size()];
  }

 private:
  struct Table {
    std::vector<int> node_of;
    std::vector<int> seat_of;
    std::vector<std::vector<Rank>> members;
    int narrowest = 1;
  };

  int ranks_ = 1;
  int nodes_ = 1;
  int widest_ = 1;
  bool is_consecutive_ = true;
  std::shared_ptr<const Table> table_;
};

}  // namespace weft::impl
