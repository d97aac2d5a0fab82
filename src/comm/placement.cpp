#include "comm/placement.hpp"

#include <algorithm>

#include "comm/job_state.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::impl {

Placement place_on_nodes(const Group& ranks) {
  const JobState& job = job_state();
  if (job.is_one_node()) {
    return Placement::in_blocks(ranks.size(), ranks.size());
  }
  std::vector<int> hosts(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    hosts[rank] = job.launcher.host_of(ranks[Rank{rank}]);
  }
  return Placement::of(hosts);
}

void add_sockets(CollectiveState& collective_state) {
  const Node& node = job_state().node;
  const std::vector<int>& given = settings().sockets;
  std::vector<int> sockets;
  for (const Process process : neighbours_in(collective_state).members()) {
    sockets.push_back(given.empty() ? node.member(process).socket
                                    : given[node.index_of(process) % given.size()]);
  }
  if (std::ranges::count(sockets, sockets.front()) < std::ssize(sockets)) {
    collective_state.placement.sockets = std::move(sockets);
  }
}

Group neighbours_in(const CollectiveState& collective_state) {
  const Placement& placement = collective_state.placement;
  if (placement.nodes() == 1) return collective_state.everyone;
  const int node = placement.node_of(collective_state.self);
  std::vector<Process> members(placement.size_of(node));
  for (int local_rank = 0; local_rank < std::ssize(members); ++local_rank) {
    members[local_rank] = collective_state.everyone[placement.rank_at(node, local_rank)];
  }
  return Group{std::move(members)};
}

bool wants_bank(const CollectiveState& collective_state) {
  return collective_state.placement.widest() > 1 && !settings().is_all_fabric() &&
         job_state().registry.count_of_banks() < settings().banks;
}

FileOffset reserve_bank(const CollectiveState& collective_state) {
  const Placement& placement = collective_state.placement;
  if (placement.local_rank_of(collective_state.self) != 0) return 0;
  const int members = placement.size_of(placement.node_of(collective_state.self));
  return job_state().node.reserve(Bank::size_for(members, job_policy().long_ring));
}

void open_bank(CollectiveState& collective_state, FileOffset offset) {
  collective_state.bank =
      std::make_unique<Bank>(job_state().node, offset, neighbours_in(collective_state),
                             Rank{collective_state.placement.local_rank_of(collective_state.self)},
                             job_policy().long_ring);
  job_state().registry.count_bank();
}

}  // namespace weft::impl
