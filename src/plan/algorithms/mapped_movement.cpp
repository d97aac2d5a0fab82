#include "plan/algorithms/mapped.hpp"
#include "plan/patterns/peers.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

// Each of two members swaps one half of their two blocks, so neither waits for the other.
void swap_halves(PlanBuilder& plan, const Team& team, const Blocks& data) {
  const Ring ring{team};
  const Slice spare = plan.scratch(data[0].size);
  plan.open(Space::peer_output, {data[0], true});
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    const Slice own = Blocks::split(data[member], 2, 1)[team.self() < member ? 0 : 1];
    const Slice theirs = at_peer(Space::peer_output, team, member, own);
    plan.copy(spare, theirs);
    plan.copy(theirs, own);
    plan.copy(own, spare.part(0, own.size));
  }
}

void collect(PlanBuilder& plan, const Team& team, Slice own, const Blocks& out) {
  const Ring ring{team};
  plan.copy(out[team.self()], own);
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    plan.copy(out[member], at_peer(Space::peer_input, team, member, own));
  }
}

}  // namespace

// The root writes one share of each member's long data, and so copies as much as each of them.
void bcast_mapped(PlanBuilder& plan, const Team& team, Slice data, int root) {
  const Ring ring{team};
  const std::size_t share = data.size < threshold::mapped_writes_from ? 0 : data.size / team.size();
  const Slice first = data.part(0, share);
  plan.open(Space::peer_output, {data});
  if (team.self() != root) {
    const Slice rest = data.part(share, data.size - share);
    plan.copy(rest, at_peer(Space::peer_output, team, root, rest));
    return;
  }
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(at_peer(Space::peer_output, team, ring.ahead(turn), first), first);
  }
}

// Every member opens a buffer, even if no peer reads it, so that a member outside the pool never
// waits in the address exchange.
void gather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root) {
  if (team.self() == root) {
    plan.open(Space::peer_output, {out[0], true});
    plan.copy(out[root], in);
  } else {
    plan.open(Space::peer_input, {in});
    plan.copy(at_peer(Space::peer_output, team, root, in), in);
  }
}

void scatter_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root) {
  if (team.self() == root) {
    plan.open(Space::peer_input, {in[0], true});
    plan.copy(out, in[root]);
  } else {
    plan.open(Space::peer_output, {out});
    plan.copy(out, at_peer(Space::peer_input, team, root, out));
  }
}

void allgather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  plan.open(Space::peer_input, {in});
  collect(plan, team, in, out);
}

void alltoall_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  if (in[0] == out[0]) return swap_halves(plan, team, out);
  plan.open(Space::peer_input, {in[0], true});
  collect(plan, team, in[team.self()], out);
}

}  // namespace weft::impl
