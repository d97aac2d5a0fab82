#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {

// Every operand travels once, straight to the member that reduces it.
void reduce_scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(in[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  const Slice own = in[team.self()];
  // Receiving over data that is still to be sent would make the members wait for one another.
  const bool may_cover_others = out.space == own.space && out != own;
  Accumulator sum{plan, team, own, may_cover_others ? plan.scratch(own.size) : out};
  for (int turn = 0; turn + 1 < team.size(); ++turn) sum.receive(outward_from(team.self(), turn));
  plan.copy(out, sum.value());
}

// For a short vector it is quickest to reduce all of it everywhere, and keep one's share.
void reduce_scatter_recursive(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                              int radix) {
  const Slice whole = in.run({0, team.size()});
  const Slice sum = plan.scratch(whole.size);
  allreduce_recursive(plan, team, whole, sum, radix);
  plan.copy(out, sum.part(in.run({0, team.self()}).size, out.size));
}

}  // namespace weft::impl
