#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// An exclusive scan receives into `out` while it still needs its own operand.
Slice apart_from(PlanBuilder& plan, Slice in, Slice out) {
  if (in != out) return in;
  const Slice kept = plan.scratch(in.size);
  plan.copy(kept, in);
  return kept;
}

// After round k a member holds the reduction of the 2^k members that end with itself.
void scan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const int self = team.self();
  Accumulator prefix{plan, team, in, out};
  for_each_power(team.size(), 2, [&](int distance) {
    if (distance < team.size() - self) plan.send(prefix.value(), team[self + distance]);
    if (distance <= self) prefix.receive(self - distance);
  });
  prefix.finish();
}

// Each member handles the data once, and fragments follow one another down the chain.
void scan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const int self = team.self();
  Accumulator prefix{plan, team, in, out};
  if (self > 0) prefix.receive(self - 1);
  if (self + 1 < team.size()) plan.send(prefix.value(), team[self + 1]);
  prefix.finish();
}

// Shift the operands up by one member, then scan them.
void exscan_doubling(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const int self = team.self();
  if (self + 1 < team.size()) plan.send(self > 0 ? apart_from(plan, in, out) : in, team[self + 1]);
  if (self == 0) return;
  plan.recv(out, team[self - 1]);
  scan_doubling(plan, team.subteam({.first = 1, .count = team.size() - 1}), out, out);
}

void exscan_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const int self = team.self();
  const bool is_last = self + 1 == team.size();
  if (self == 0) {
    if (!is_last) plan.send(in, team[1]);
  } else if (is_last) {
    plan.recv(out, team[self - 1]);
  } else {
    const Slice own = apart_from(plan, in, out);
    const Slice onward = own == in ? plan.scratch(in.size) : own;
    plan.recv(out, team[self - 1]);
    plan.reduce(onward, out, own);
    plan.send(onward, team[self + 1]);
  }
}

constexpr Traits by_doubling{
    .brackets = Brackets::recursive_doubling, .is_pipelined = true, .is_elastic = true};
constexpr Traits down_a_chain{.brackets = Brackets::left_to_right,
                              .is_pipelined = true,
                              .is_linear = true,
                              .is_elastic = true};

constexpr auto scan_records = std::to_array<Algorithm>({
    {Collective::scan, "recursive_doubling", by_doubling,
     [](auto& plan, auto& call) { scan_doubling(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) { cost.shifts(2, call.bytes, Use::reduce); }},
    {Collective::scan, "chain", down_a_chain,
     [](auto& plan, auto& call) { scan_chain(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) { cost.chain(call.bytes, Use::reduce); }},
    {Collective::exscan, "recursive_doubling", by_doubling,
     [](auto& plan, auto& call) { exscan_doubling(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) {
       cost.shifts(2, call.bytes, Use::reduce);
       cost.touch(call.bytes);
     }},
    {Collective::exscan, "chain", down_a_chain,
     [](auto& plan, auto& call) { exscan_chain(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) { cost.chain(call.bytes, Use::reduce); }},
});

}  // namespace

constinit const std::span<const Algorithm> scan_algorithms = scan_records;

}  // namespace weft::impl
