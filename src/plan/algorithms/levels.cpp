#include "plan/algorithms/levels.hpp"

#include <algorithm>
#include <map>

namespace weft::impl {
namespace {

int place_in(const std::vector<Rank>& ranks, Rank rank) {
  return static_cast<int>(std::ranges::find(ranks, rank) - ranks.begin());
}

}  // namespace

// In a regular placement, leaders with the root's local rank are evenly spaced and need no list.
Levels::Levels(const Placement& placement, const Team& all, int root, bool keeps_order)
    : placement_{placement},
      all_{all},
      root_{root},
      node_{placement.node_team(all)},
      usual_local_rank_{placement.local_rank_of(root) < placement.narrowest()
                            ? placement.local_rank_of(root)
                            : 0},
      leading_local_rank_{placement.node_of(all.self()) == placement.node_of(root)
                              ? placement.local_rank_of(root)
                              : usual_local_rank_} {
  if (!placement.sockets.empty()) find_sockets(keeps_order);
}

void Levels::find_sockets(bool keeps_order) {
  std::map<int, Rank> leader_of;
  int runs = 0;
  for (int local_rank = 0; local_rank < node_.size(); ++local_rank) {
    const int socket = placement_.socket_of(local_rank);
    leader_of.try_emplace(socket, node_[local_rank]);
    if (local_rank == 0 || socket != placement_.socket_of(local_rank - 1)) ++runs;
  }
  const auto count = std::ssize(leader_of);
  if (count == 1 || count == node_.size() || (keeps_order && runs != count)) return;

  leader_of[placement_.socket_of(leading_local_rank_)] = node_[leading_local_rank_];
  for (const auto& [socket, leader] : leader_of) socket_leaders_.push_back(leader);
  std::ranges::sort(socket_leaders_);
  const int own = placement_.socket_of(node_.self());
  socket_leader_ = leader_of[own];
  for (int local_rank = 0; local_rank < node_.size(); ++local_rank) {
    if (placement_.socket_of(local_rank) == own) socket_ranks_.push_back(node_[local_rank]);
  }
}

std::optional<LevelTeam> Levels::socket() const {
  if (socket_ranks_.empty()) return std::nullopt;
  return LevelTeam{Level::socket,
                   {socket_ranks_, place_in(socket_ranks_, Rank{all_.self()})},
                   place_in(socket_ranks_, socket_leader_)};
}

std::optional<LevelTeam> Levels::sockets() const {
  if (socket_ranks_.empty()) return node();
  if (socket_leader_ != all_.self()) return std::nullopt;
  return LevelTeam{Level::node,
                   {socket_leaders_, place_in(socket_leaders_, socket_leader_)},
                   place_in(socket_leaders_, node_[leading_local_rank_])};
}

std::optional<LevelTeam> Levels::leaders() {
  if (node_.self() != leading_local_rank_) return std::nullopt;
  return LevelTeam{Level::leaders, across(usual_local_rank_, placement_.local_rank_of(root_)),
                   placement_.node_of(root_)};
}

LevelTeam Levels::row() { return {Level::leaders, across(node_.self(), node_.self())}; }

Team Levels::across(int local_rank, int local_rank_at_root) {
  if (const auto row = placement_.row_of(local_rank); row && local_rank == local_rank_at_root) {
    return all_.subteam(*row);
  }
  across_.clear();
  for (int node = 0; node < placement_.nodes(); ++node) {
    across_.push_back(placement_.rank_at(
        node, node == placement_.node_of(root_) ? local_rank_at_root : local_rank));
  }
  return {across_, placement_.node_of(all_.self())};
}

}  // namespace weft::impl
