// The teams into which a placement divides the ranks of a call, as one rank sees them.
#pragma once

#include <optional>
#include <vector>

#include "plan/ir/placement.hpp"
#include "plan/ir/team.hpp"
#include "plan/select/policy.hpp"

namespace weft::impl {

/// Ranks that run a stage, and the member who represents them at the level above.
struct LevelTeam {
  Level level;
  Team team;
  int leader = 0;

  [[nodiscard]] bool leads() const { return team.self() == leader; }
};

/// The root leads its socket, its node and the leaders. Each team is in rank order.
class Levels {
 public:
  /// With `keeps_order`, sockets count only if each one's ranks follow one another in the node.
  Levels(const Placement& placement, const Team& all, int root, bool keeps_order);
  Levels(const Levels&) = delete;
  Levels& operator=(const Levels&) = delete;

  /// All ranks of this node.
  [[nodiscard]] LevelTeam node() const { return {Level::node, node_, leading_local_rank_}; }

  // This rank belongs to each of these only if it leads the one before.
  [[nodiscard]] std::optional<LevelTeam> socket() const;
  /// The leaders of the node's sockets, or all its ranks if sockets do not count.
  [[nodiscard]] std::optional<LevelTeam> sockets() const;
  [[nodiscard]] std::optional<LevelTeam> leaders();

  /// In place of `leaders`: each node's rank with the caller's local rank, which every node must
  /// have.
  [[nodiscard]] LevelTeam row();

 private:
  void find_sockets(bool keeps_order);
  [[nodiscard]] Team across(int local_rank, int local_rank_at_root);

  const Placement& placement_;
  const Team& all_;
  int root_;
  Team node_;
  /// The leader's local rank on nodes other than the root's: the root's if all have it, else 0.
  int usual_local_rank_;
  int leading_local_rank_;

  std::vector<Rank> socket_ranks_;
  Rank socket_leader_ = no_rank;
  std::vector<Rank> socket_leaders_;
  std::vector<Rank> across_;
};

}  // namespace weft::impl
