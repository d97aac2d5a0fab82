#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/folding.hpp"
#include "plan/patterns/knomial_tree.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {

std::vector<StepIndex> fanin_knomial(PlanBuilder& plan, const Team& team, int root, int radix) {
  const KnomialTree tree{team, root, radix};
  std::vector<StepIndex> heard;
  for (const Members child : tree.children()) heard.push_back(plan.recv_token(team[child.first]));
  if (const auto parent = tree.parent()) plan.after(plan.send_token(team[*parent]), heard);
  return heard;
}

void fanout_knomial(PlanBuilder& plan, const Team& team, int root, int radix,
                    std::vector<StepIndex> heard) {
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

}  // namespace weft::impl
