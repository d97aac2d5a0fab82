#include <array>
#include <vector>

#include "base/error.hpp"
#include "plan/algorithms/algorithms.hpp"

namespace weft::impl {
namespace {

void exchange(PlanBuilder& plan, const TeamInfo& team_info, auto outgoing, const Blocks& out) {
  std::vector<Slice> from_self;
  std::vector<Slice> to_self;
  for (int index = 0; index < std::ssize(team_info.destinations); ++index) {
    const Rank destination = team_info.destinations[index];
    if (destination == team_info.self) {
      to_self.push_back(outgoing(index));
    } else {
      plan.send(outgoing(index), destination);
    }
  }
  for (int turn = 0; turn < std::ssize(team_info.sources); ++turn) {
    // Where one rank is both neighbours on a grid, what it sends first, downwards, comes from
    // above.
    const int index = team_info.is_grid ? turn ^ 1 : turn;
    const Rank source = team_info.sources[index];
    if (source == team_info.self) {
      from_self.push_back(out[index]);
    } else {
      plan.recv(out[index], source);
    }
  }
  if (to_self.size() != from_self.size()) {
    fail(Errc::topology, "rank {} is its own destination {} times but its own source {} times",
         int{team_info.self}, to_self.size(), from_self.size());
  }
  for (std::size_t loop = 0; loop < to_self.size(); ++loop)
    plan.copy(from_self[loop], to_self[loop]);
}

void neighbor_allgather_direct(PlanBuilder& plan, const Arguments& call) {
  exchange(plan, call.team_info, [&](int) { return call.in(); }, call.outputs());
}

void neighbor_alltoall_direct(PlanBuilder& plan, const Arguments& call) {
  exchange(plan, call.team_info, [&](int index) { return call.inputs()[index]; }, call.outputs());
}

constexpr auto neighbor_records = std::to_array<Algorithm>({
    {Collective::neighbor_allgather,
     "direct",
     {.serves_v_form = true, .is_elastic = true},
     neighbor_allgather_direct,
     Algorithm::unrivalled},
    {Collective::neighbor_alltoall,
     "direct",
     {.serves_v_form = true, .is_elastic = true},
     neighbor_alltoall_direct,
     Algorithm::unrivalled},
});

}  // namespace

constinit const std::span<const Algorithm> neighbor_algorithms = neighbor_records;

}  // namespace weft::impl
