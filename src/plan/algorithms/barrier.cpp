#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

// Returns the steps in which this member hears from its children.
std::vector<StepIndex> fanin_knomial(PlanBuilder& plan, const Team& team, int root, int radix) {
  const KnomialTree tree{team, root, radix};
  std::vector<StepIndex> heard;
  for (const Members child : tree.children()) heard.push_back(plan.recv_token(team[child.first]));
  if (const auto parent = tree.parent()) plan.after(plan.send_token(team[*parent]), heard);
  return heard;
}

// The root lets the others go once the steps `heard` are done.
void fanout_knomial(PlanBuilder& plan, const Team& team, int root, int radix,
                    std::vector<StepIndex> heard = {}) {
  const KnomialTree tree{team, root, radix};
  if (const auto parent = tree.parent()) heard = {plan.recv_token(team[*parent])};
  for (const Members child : tree.deepest_first()) {
    plan.after(plan.send_token(team[child.first]), heard);
  }
}

// The fewest messages, 2(n - 1), at twice the hops of an exchange.
void barrier_fanin_fanout(PlanBuilder& plan, const Team& team, int radix, int second_radix) {
  fanout_knomial(plan, team, 0, second_radix, fanin_knomial(plan, team, 0, radix));
}

// Proxies hear from their runs, then from one another, and then let their runs go.
void barrier_recursive(PlanBuilder& plan, const Team& team, int radix) {
  const Folding folding{team, radix};
  const Members run = folding.run();
  if (!folding.is_proxy()) {
    plan.send_token(team[run.first]);
    plan.recv_token(team[run.first]);
    return;
  }
  std::vector<StepIndex> heard;
  for (int member = run.first + 1; member < run.end(); ++member) {
    heard.push_back(plan.recv_token(team[member]));
  }
  for_each_round(folding.proxies(), radix, [&](const Round& round) {
    const Ring ring{round.row};
    for (int turn = 1; turn < radix; ++turn) {
      plan.after(plan.send_token(round.row[ring.ahead(turn)]), heard);
    }
    for (int turn = 1; turn < radix; ++turn) {
      heard.push_back(plan.recv_token(round.row[ring.behind(turn)]));
    }
  });
  for (int member = run.first + 1; member < run.end(); ++member) {
    plan.after(plan.send_token(team[member]), heard);
  }
}

// After round k a member has heard, through others, from the radix^k members behind it.
void barrier_dissemination(PlanBuilder& plan, const Team& team, int radix) {
  const Ring ring{team};
  std::vector<StepIndex> heard;
  for_each_power(team.size(), radix, [&](int power) {
    for_each_multiple(team.size(), radix, power, [&](int distance) {
      plan.after(plan.send_token(team[ring.ahead(distance)]), heard);
    });
    for_each_multiple(team.size(), radix, power, [&](int distance) {
      heard.push_back(plan.recv_token(team[ring.behind(distance)]));
    });
  });
}

constexpr auto barrier_records = std::to_array<Algorithm>({
    {Collective::barrier,
     "fanin_fanout",
     {.radices = 2},
     [](auto& plan, auto& call) {
       barrier_fanin_fanout(plan, call.team, call.radix, call.second_radix);
     },
     [](auto& cost, auto& call) {
       cost.knomial_tree(call.radix, 0, Use::reduce);
       cost.knomial_tree(call.second_radix, 0, Use::keep);
     }},
    {Collective::barrier,
     "recursive_doubling",
     {},
     [](auto& plan, auto& call) { barrier_recursive(plan, call.team, 2); },
     [](auto& cost, auto&) { cost.recursive_reduction(2, 0); }},
    {Collective::barrier,
     "recursive_king",
     {.radices = 1},
     [](auto& plan, auto& call) { barrier_recursive(plan, call.team, call.radix); },
     [](auto& cost, auto& call) { cost.recursive_reduction(call.radix, 0); }},
    {Collective::barrier,
     "dissemination",
     {.radices = 1},
     [](auto& plan, auto& call) { barrier_dissemination(plan, call.team, call.radix); },
     [](auto& cost, auto& call) { cost.shifts(call.radix, 0, Use::keep); }},
    {Collective::fanin,
     "knomial",
     {.radices = 1},
     [](auto& plan, auto& call) { fanin_knomial(plan, call.team, call.root, call.radix); },
     [](auto& cost, auto& call) { cost.knomial_tree(call.radix, 0, Use::keep); }},
    {Collective::fanout,
     "knomial",
     {.radices = 1},
     [](auto& plan, auto& call) { fanout_knomial(plan, call.team, call.root, call.radix); },
     [](auto& cost, auto& call) { cost.knomial_tree(call.radix, 0, Use::keep); }},
});

}  // namespace

constinit const std::span<const Algorithm> barrier_algorithms = barrier_records;

}  // namespace weft::impl
