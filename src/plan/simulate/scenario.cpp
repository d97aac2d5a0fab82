#include "plan/simulate/scenario.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::impl {

SimulatedJob::SimulatedJob(const Call& call, Placement placement, Policy policy, TeamInfo medium)
    : call_{call},
      placement_{std::move(placement)},
      policy_{std::move(policy)},
      team_info_{medium} {
  team_info_.size = placement_.ranks();
  team_info_.placement = &placement_;
  team_info_.policy = &policy_;
  if (!has_equal_blocks(call.kind)) {
    sizes_.assign(std::max(team_info_.size, 2), std::exchange(call_.block_size, Bytes{}));
    call_.input_sizes = call_.output_sizes = sizes_;
    if (call.kind == Collective::reduce_scatter)
      call_.shares = call_.input_sizes.first(team_info_.size);
  }
  key_ = selection_key_of(call_, team_info_);
}

template <class Choice>
Ref<const Schedule> SimulatedJob::schedule(int rank, Choice& choice) const {
  TeamInfo team_info = team_info_;
  team_info.self = Rank{rank};
  const std::array neighbours{Rank{(rank + team_info.size - 1) % team_info.size},
                              Rank{(rank + 1) % team_info.size}};
  team_info.sources = team_info.destinations = neighbours;
  team_info.is_grid = true;
  return make_schedule(call_, team_info, choice);
}

Ref<const Schedule> SimulatedJob::schedule_of(int rank, const Selection& selection) const {
  return schedule(rank, selection);
}

Ref<const Schedule> SimulatedJob::schedule_of(int rank, SelectionTrace& trace) const {
  return schedule(rank, trace);
}

}  // namespace weft::impl
