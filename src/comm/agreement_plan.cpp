#include "comm/agreement_plan.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "base/float_modes.hpp"
#include "comm/job_state.hpp"
#include "plan/select/selection.hpp"
#include "process/process_table.hpp"

namespace weft::impl {
namespace {

bool is_job_one_node() { return job_state().node.members().size() == processes().size(); }

/// In constant space, unless the mapping is irregular.
Placement placement_of(const ProcessMapping& nodes, int ranks) {
  if (nodes.count_hosts() == 1 || nodes.is_round_robin()) {
    return Placement::round_robin(ranks, nodes.count_hosts());
  }
  std::vector<Placement::Run> runs;
  for (const ProcessMapping::Block& block : nodes.as_consecutive()) {
    runs.push_back(
        {static_cast<int>(block.first_process), block.first_host, block.processes_per_host});
  }
  if (!runs.empty()) return Placement::in_runs(ranks, std::move(runs));
  std::vector<int> each(ranks);
  for (int rank = 0; rank < ranks; ++rank) each[rank] = nodes.host_of(Process{rank});
  return Placement::of(each);
}

Placement place_on_nodes(const Group& ranks) {
  if (is_job_one_node() || ranks.size() == 1)
    return Placement::in_blocks(ranks.size(), ranks.size());
  const Launcher& launcher = job_state().launcher;
  if (ranks == Group::range(Process{0}, launcher.size())) {
    return placement_of(launcher.nodes(), launcher.size());
  }
  std::map<NodeName, int> first_on_node;
  std::vector<int> nodes(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    nodes[rank] =
        first_on_node.try_emplace(processes().node_of(ranks[Rank{rank}]), rank).first->second;
  }
  return Placement::of(nodes);
}

/// The maximum of some 64-bit integers, over messages. The ranks of a node agree first, so that
/// only its leader talks to other nodes.
Ref<const Schedule> make_agreement(const Placement& placement, Rank self, Bytes size) {
  const FloatModesScope modes{FloatModes::standard};
  const Call call{.kind = Collective::allreduce,
                  .in_place = true,
                  .block_size = size,
                  .element_size = Bytes{sizeof(std::int64_t)}};
  const TeamInfo team{.size = placement.ranks(), .self = self, .placement = &placement};
  const bool has_levels = placement.nodes() > 1 && placement.widest() > 1;
  return has_levels ? make_schedule(call, team, Family::hierarchical) : make_schedule(call, team);
}

}  // namespace

// Plans are cached, because building one takes longer than the rest of making a communicator.
AgreementPlan plan_agreement(const Group& ranks, Rank self, Bytes size) {
  constexpr std::size_t most_kept = 32;
  static std::mutex mutex;
  static auto& kept = *new std::deque<std::pair<Group, AgreementPlan>>;
  const std::lock_guard lock{mutex};
  const auto found = std::ranges::find_if(kept, [&](auto& one) { return one.first == ranks; });
  if (found != kept.end()) return found->second;
  if (kept.size() == most_kept) kept.pop_back();
  Placement placement = place_on_nodes(ranks);
  Ref<const Schedule> schedule = make_agreement(placement, self, size);
  return kept.emplace_front(ranks, AgreementPlan{std::move(placement), std::move(schedule)}).second;
}

}  // namespace weft::impl
