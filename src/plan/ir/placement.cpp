#include "plan/ir/placement.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weft::impl {

Placement Placement::in_blocks(int ranks, int ranks_per_node) {
  Placement placement;
  placement.ranks_ = ranks;
  placement.widest_ = std::min(ranks, ranks_per_node);
  placement.nodes_ = (ranks - 1) / placement.widest_ + 1;
  return placement;
}

Placement Placement::round_robin(int ranks, int nodes) {
  if (nodes == 1 || nodes >= ranks) return in_blocks(ranks, nodes == 1 ? ranks : 1);
  Placement placement;
  placement.ranks_ = ranks;
  placement.nodes_ = nodes;
  placement.widest_ = (ranks - 1) / nodes + 1;
  placement.is_consecutive_ = false;
  return placement;
}

Placement Placement::in_runs(int ranks, std::vector<Run> runs) {
  const Run last = runs.back();
  const int last_nodes = (ranks - last.first_rank) / last.width;
  const int usual = runs.front().width;
  const auto is_usual = [&](const Run& run) { return run.width == usual; };
  if (std::all_of(runs.begin(), runs.end() - 1, is_usual) &&
      (is_usual(last) || (last_nodes == 1 && last.width < usual))) {
    return in_blocks(ranks, usual);
  }
  Placement placement;
  placement.ranks_ = ranks;
  placement.nodes_ = last.first_node + last_nodes;
  placement.widest_ = std::ranges::max(runs, {}, &Run::width).width;
  placement.narrowest_ = std::ranges::min(runs, {}, &Run::width).width;
  placement.runs_ = std::make_shared<const std::vector<Run>>(std::move(runs));
  return placement;
}

Placement Placement::of(std::span<const int> hosts) {
  const int ranks = static_cast<int>(hosts.size());
  Table table;
  std::unordered_map<int, int> numbers;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [entry, is_new] = numbers.try_emplace(hosts[rank], numbers.size());
    if (is_new) table.members.emplace_back();
    std::vector<Rank>& members = table.members[entry->second];
    table.node_of.push_back(entry->second);
    table.local_rank_of.push_back(static_cast<int>(members.size()));
    members.emplace_back(rank);
  }
  const int nodes = static_cast<int>(table.members.size());
  for (const Placement& regular :
       {in_blocks(ranks, static_cast<int>(table.members[0].size())), round_robin(ranks, nodes)}) {
    int rank = 0;
    while (rank < ranks && regular.node_of(rank) == table.node_of[rank]) ++rank;
    if (rank == ranks) return regular;
  }
  Placement placement;
  placement.ranks_ = ranks;
  placement.nodes_ = nodes;
  placement.widest_ = std::ranges::max(table.local_rank_of) + 1;
  placement.is_consecutive_ = std::ranges::is_sorted(table.node_of);
  placement.narrowest_ =
      static_cast<int>(std::ranges::min_element(table.members, {}, std::ranges::size)->size());
  placement.table_ = std::make_shared<const Table>(std::move(table));
  return placement;
}

const Placement::Run& Placement::run_with(int Run::* first, int value) const {
  return *std::prev(std::ranges::upper_bound(*runs_, value, {}, first));
}

int Placement::node_of(int rank) const {
  if (table_) return table_->node_of[rank];
  if (runs_) {
    const Run& run = run_with(&Run::first_rank, rank);
    return run.first_node + (rank - run.first_rank) / run.width;
  }
  return is_consecutive_ ? rank / widest_ : rank % nodes_;
}

int Placement::local_rank_of(int rank) const {
  if (table_) return table_->local_rank_of[rank];
  if (runs_) return rank - rank_at(node_of(rank), 0);
  return is_consecutive_ ? rank % widest_ : rank / nodes_;
}

int Placement::size_of(int node) const {
  if (table_) return static_cast<int>(table_->members[node].size());
  if (runs_) return run_with(&Run::first_node, node).width;
  if (is_consecutive_) return std::min(widest_, ranks_ - node * widest_);
  return (ranks_ - node - 1) / nodes_ + 1;
}

Rank Placement::rank_at(int node, int local_rank) const {
  if (table_) return table_->members[node][local_rank];
  if (runs_) {
    const Run& run = run_with(&Run::first_node, node);
    return Rank{run.first_rank + (node - run.first_node) * run.width + local_rank};
  }
  return Rank{is_consecutive_ ? node * widest_ + local_rank : local_rank * nodes_ + node};
}

Team Placement::node_team(const Team& all) const {
  const int node = node_of(all.self());
  if (table_) return {table_->members[node], local_rank_of(all.self())};
  return all.subteam(
      {.first = rank_at(node, 0), .count = size_of(node), .stride = is_consecutive_ ? 1 : nodes_});
}

std::optional<Team::Choice> Placement::row_of(int local_rank) const {
  if (table_ || runs_ || local_rank >= size_of(nodes_ - 1)) return std::nullopt;
  return Team::Choice{
      .first = rank_at(0, local_rank), .count = nodes_, .stride = is_consecutive_ ? widest_ : 1};
}

}  // namespace weft::impl
