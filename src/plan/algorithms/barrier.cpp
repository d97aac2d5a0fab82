#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {

// After round k a member has heard, through others, from the 2^k members behind it.
void barrier_dissemination(PlanBuilder& plan, const Team& team) {
  const Ring ring{team};
  std::vector<StepIndex> heard;
  for_each_doubling(team.size(), [&](int distance) {
    const StepIndex tell = plan.send_token(team[ring.ahead(distance)]);
    for (const StepIndex news : heard) plan.after(tell, news);
    heard.push_back(plan.recv_token(team[ring.behind(distance)]));
  });
}

}  // namespace weft::impl
