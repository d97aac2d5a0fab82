#include "core/placing.hpp"

#include <algorithm>

#include "core/runtime.hpp"
#include "plan/job_policy.hpp"

namespace weft::impl {

Placement place_on_nodes(const Group& ranks) {
  const Runtime& job = runtime();
  if (job.node.members().size() == job.launcher.size()) {
    return Placement::in_blocks(ranks.size(), ranks.size());
  }
  std::vector<int> hosts(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    hosts[rank] = job.launcher.host_of(ranks[Rank{rank}]);
  }
  return Placement::of(hosts);
}

void add_sockets(Venue& venue) {
  const Node& node = runtime().node;
  const std::vector<int>& given = settings().sockets;
  std::vector<int> sockets;
  for (const Process process : neighbours_in(venue).members()) {
    sockets.push_back(given.empty() ? node.member(process).socket
                                    : given[node.index_of(process) % given.size()]);
  }
  if (std::ranges::count(sockets, sockets.front()) < std::ssize(sockets)) {
    venue.placement.sockets = std::move(sockets);
  }
}

Group neighbours_in(const Venue& venue) {
  const Placement& placement = venue.placement;
  if (placement.nodes() == 1) return venue.everyone;
  const int node = placement.node_of(venue.self);
  std::vector<Process> members(placement.size_of(node));
  for (int seat = 0; seat < std::ssize(members); ++seat) {
    members[seat] = venue.everyone[placement.rank_at(node, seat)];
  }
  return Group{std::move(members)};
}

bool wants_bank(const Venue& venue) {
  return venue.placement.widest() > 1 && !settings().is_all_fabric() &&
         runtime().registry.count_of_banks() < settings().banks;
}

FileOffset reserve_bank(const Venue& venue) {
  const Placement& placement = venue.placement;
  if (placement.seat_of(venue.self) != 0) return 0;
  const int members = placement.size_of(placement.node_of(venue.self));
  return runtime().node.reserve(Bank::size_for(members, job_policy().long_ring));
}

void open_bank(Venue& venue, FileOffset offset) {
  venue.bank =
      std::make_unique<Bank>(runtime().node, offset, neighbours_in(venue),
                             Rank{venue.placement.seat_of(venue.self)}, job_policy().long_ring);
  runtime().registry.count_bank();
}

}  // namespace weft::impl
