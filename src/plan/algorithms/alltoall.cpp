#include <algorithm>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/staging.hpp"

namespace weft::impl {

// The local copy comes last, so that it overlaps the messages.
void alltoall_direct(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(in[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.recv(out[ring.behind(turn)], team[ring.behind(turn)]);
  }
  plan.copy(out[team.self()], in[team.self()]);
}

// Two members swap in the round that their numbers add up to. Both reach it without waiting for a
// later round, so a few buffers are enough.
void alltoall_swap(PlanBuilder& plan, const Team& team, const Blocks& data) {
  std::size_t longest = 0;
  for (int member = 0; member < team.size(); ++member) {
    if (member != team.self()) longest = std::max(longest, data[member].size);
  }
  Staging staging{plan, longest};
  for (int round = 0; round < team.size(); ++round) {
    const int partner = round - team.self() + (round < team.self() ? team.size() : 0);
    const Slice block = data[partner];
    if (partner == team.self() || block.size == 0) continue;
    const Slice outgoing = staging.next(block.size);
    plan.copy(outgoing, block);
    plan.send(outgoing, team[partner]);
    plan.recv(block, team[partner]);
  }
}

// A block that must go d members ahead makes one hop for each bit of d, packed with all others
// that make the same hop: log n messages in place of n.
void alltoall_bruck(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  const Ring ring{team};
  const std::size_t block_size = in[0].size;
  std::vector<Slice> by_distance(team.size());
  for (int distance = 0; distance < team.size(); ++distance) {
    by_distance[distance] = in[ring.ahead(distance)];
  }
  for_each_doubling(team.size(), [&](int hop) {
    std::vector<int> hopping;
    for (int distance = hop; distance < team.size(); ++distance) {
      if ((distance & hop) != 0) hopping.push_back(distance);
    }
    const Slice outgoing = plan.scratch(hopping.size() * block_size);
    const Slice incoming = plan.scratch(outgoing.size);
    for (std::size_t place = 0; place < hopping.size(); ++place) {
      Slice& block = by_distance[hopping[place]];
      plan.copy(outgoing.part(place * block_size, block_size), block);
      block = incoming.part(place * block_size, block_size);
    }
    plan.send(outgoing, team[ring.ahead(hop)]);
    plan.recv(incoming, team[ring.behind(hop)]);
  });
  for (int distance = 0; distance < team.size(); ++distance) {
    plan.copy(out[ring.behind(distance)], by_distance[distance]);
  }
}

}  // namespace weft::impl
