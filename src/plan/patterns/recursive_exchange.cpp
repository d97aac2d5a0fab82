#include "plan/patterns/recursive_exchange.hpp"

#include "plan/patterns/accumulator.hpp"

namespace weft::impl {

Folding::Folding(const Team& team, int radix) : team_{team} {
  int count = 1;
  while (count <= team.size() / radix) count *= radix;
  proxies_ = {.count = count, .stride = team.size() / count, .wide_gaps = team.size() % count};
  run_ = members_of({proxy_number(team.self()), 1});
}

Slice Folding::reduce_onto_proxy(PlanBuilder& plan, Slice in, Slice target) const {
  if (!is_proxy()) {
    plan.send(in, team_[run_.first]);
    return in;
  }
  Accumulator sum{plan, team_, in, target};
  for (int member = run_.first + 1; member < run_.end(); ++member) sum.receive(member);
  return sum.value();
}

void Folding::bcast_from_proxy(PlanBuilder& plan, Slice data) const {
  if (!is_proxy()) {
    plan.recv(data, team_[run_.first]);
    return;
  }
  for (int member = run_.first + 1; member < run_.end(); ++member) plan.send(data, team_[member]);
}

}  // namespace weft::impl
