#include <algorithm>
#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// `count` blocks from `first` on, round the ring: up to the end of the buffer, then from its start.
std::array<Slice, 2> arc(const Blocks& blocks, int size, int first, int count) {
  const int before_end = std::min(count, size - first);
  return {blocks.run({first, before_end}), blocks.run({0, count - before_end})};
}

}  // namespace

// The local copy comes last, so that it overlaps the messages.
void allgather_direct(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) plan.send(in, team[ring.ahead(turn)]);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.recv(out[ring.behind(turn)], team[ring.behind(turn)]);
  }
  plan.copy(out[team.self()], in);
}

// Every link carries every block once, and only neighbours talk.
void allgather_ring(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                    std::optional<int> complete) {
  const Ring ring{team};
  const Rank next = ring.ahead(1) == complete ? no_rank : team[ring.ahead(1)];
  const Rank previous = team.self() == complete ? no_rank : team[ring.behind(1)];
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(turn == 1 ? in : out[ring.behind(turn - 1)], next);
    plan.recv(out[ring.behind(turn)], previous);
  }
  plan.copy(out[team.self()], in);
}

// Each round doubles the blocks that a member holds, from its own on. They go straight to their
// places, so there is no final rotation; a run that wraps round takes two messages.
void allgather_bruck(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  const Ring ring{team};
  const int size = team.size();
  plan.copy(out[team.self()], in);
  for_each_doubling(size, [&](int held) {
    const int count = std::min(held, size - held);
    const int source = ring.ahead(held);
    for (const Slice run : arc(out, size, team.self(), count)) {
      plan.send(run, team[ring.behind(held)]);
    }
    for (const Slice run : arc(out, size, source, count)) plan.recv(run, team[source]);
  });
}

}  // namespace weft::impl
