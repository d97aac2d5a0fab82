// Where a communicator's ranks lie: on which node, and on which of its sockets.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "plan/ir/team.hpp"

namespace weft::impl {

/// Nodes are numbered in the order of their first ranks. A rank's *local rank* is its place among
/// the ranks of its node. Ranks in blocks, in a few runs of blocks or dealt round-robin take
/// constant space.
class Placement {
 public:
  /// One rank alone.
  Placement() = default;
  /// The last node may have fewer.
  static Placement in_blocks(int ranks, int ranks_per_node);
  static Placement round_robin(int ranks, int nodes);
  /// Nodes of one width.
  struct Run {
    int first_rank;
    int first_node;
    int width;
  };
  /// Each node's ranks follow one another. A run ends where the next begins.
  static Placement in_runs(int ranks, std::vector<Run> runs);
  /// Ranks with equal entries share a node.
  static Placement of(std::span<const int> hosts);

  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int nodes() const { return nodes_; }
  /// The most ranks that a node has.
  [[nodiscard]] int widest() const { return widest_; }
  [[nodiscard]] int narrowest() const { return narrowest_ != 0 ? narrowest_ : size_of(nodes_ - 1); }
  /// Whether each node's ranks follow one another.
  [[nodiscard]] bool is_consecutive() const { return is_consecutive_; }

  [[nodiscard]] int node_of(int rank) const;
  [[nodiscard]] int local_rank_of(int rank) const;
  [[nodiscard]] int size_of(int node) const;
  [[nodiscard]] Rank rank_at(int node, int local_rank) const;

  /// The members of `all` on this rank's node.
  [[nodiscard]] Team node_team(const Team& all) const;
  /// Each node's rank with this local rank, if all nodes have one and they are evenly spaced.
  [[nodiscard]] std::optional<Team::Choice> row_of(int local_rank) const;

  /// The socket of each local rank, in a list that repeats. A rank needs only its own node's list.
  std::vector<int> sockets;
  [[nodiscard]] int socket_of(int local_rank) const {
    return sockets.empty() ? 0 : sockets[local_rank % sockets.size()];
  }

 private:
  struct Table {
    std::vector<int> node_of;
    std::vector<int> local_rank_of;
    std::vector<std::vector<Rank>> members;
  };

  [[nodiscard]] const Run& run_with(int Run::* first, int value) const;

  int ranks_ = 1;
  int nodes_ = 1;
  int widest_ = 1;
  bool is_consecutive_ = true;
  /// 0 unless the placement is irregular. It then has one of the two lists.
  int narrowest_ = 0;
  std::shared_ptr<const std::vector<Run>> runs_;
  std::shared_ptr<const Table> table_;
};

}  // namespace weft::impl
