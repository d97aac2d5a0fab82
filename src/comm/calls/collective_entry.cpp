#include "comm/calls/collective_entry.hpp"

#include <boost/container/small_vector.hpp>

#include <mutex>
#include <numeric>
#include <set>

#include "base/float_modes.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/job_state.hpp"
#include "plan/algorithms/intercommunicator.hpp"
#include "plan/algorithms/mapping.hpp"
#include "plan/select/catalog.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::impl {
namespace {

/// Once for each rule and reason. A tuning file is only advice, so its rules give way quietly.
void log_refusal(const Decision& decision) {
  if (!decision.refused->is_forced() && settings().log != Settings::Log::info) return;
  static std::mutex mutex;
  static auto& logged = *new std::set<std::pair<const Rule*, std::string_view>>;
  const std::lock_guard lock{mutex};
  if (logged.emplace(decision.refused, decision.why_unsupported).second) {
    log_line("{}", describe_refusal(decision));
  }
}

using Sizes = boost::container::small_vector<Bytes, 64>;

Sizes sizes_of(const BlockViews& blocks, std::size_t equal_count) {
  Sizes sizes(blocks.each.empty() ? equal_count : 0, blocks.first.size);
  for (const View& block : blocks.each) sizes.push_back(block.size);
  return sizes;
}

/// The block that a rank hands to itself is only copied, so nobody else would notice a misfit.
void check_own_block(const Call& call, Rank self, bool allows_spare_room) {
  using enum Collective;
  if (call.in_place || !is_among(call.kind, gatherv, scatterv, allgatherv, alltoallv)) return;
  if (has_root(call.kind) && call.root != self) return;
  const Bytes sent = call.input_sizes[is_among(call.kind, scatterv, alltoallv) ? self : 0];
  const Bytes room = call.output_sizes[call.kind == scatterv ? 0 : self];
  if (sent > room || (sent < room && !allows_spare_room)) {
    fail(sent > room ? Errc::truncated : Errc::count,
         "this rank sends itself {} bytes, but receives {} from itself", sent, room);
  }
}

Collective v_form_of(Collective kind) {
  using enum Collective;
  if (kind == gather) return gatherv;
  if (kind == scatter) return scatterv;
  if (kind == allgather) return allgatherv;
  return kind == alltoall ? alltoallv : kind;
}

Sides sides_of(const Communicator& inter) {
  const Rank self = inter.collective_state().self;
  const int first = self - inter.rank();
  return {.local = {first, inter.size()},
          .remote = {first == 0 ? inter.size() : 0, inter.peers().size()},
          .self = self};
}

}  // namespace

TeamInfo team_info_of(const Communicator& communicator) {
  const CollectiveState& collective_state = communicator.collective_state();
  TeamInfo team_info{.size = collective_state.everyone.size(),
                     .self = collective_state.self,
                     .has_bank = collective_state.bank != nullptr,
                     .prefers_single_copy = settings().single_copy == Settings::SingleCopy::always,
                     .expects_losses = job_state().launcher.keeps_going(),
                     .placement = &collective_state.placement,
                     .policy = &job_policy()};
  if (const Topology* const topology = communicator.topology.get()) {
    team_info.sources = topology->sources;
    team_info.destinations = topology->destinations;
    team_info.is_grid = topology->is_grid;
  }
  return team_info;
}

const Schedule& add_schedule(Communicator& communicator, const Call& call) {
  if (is_with_neighbours(call.kind) && !communicator.topology) {
    fail(Errc::topology, "the communicator has no topology");
  }
  // All ranks must work out the same costs, whichever way each rounds.
  const FloatModesScope modes{FloatModes::standard};
  const TeamInfo team_info = team_info_of(communicator);
  SelectionTrace trace;
  Ref<const Schedule> schedule = make_schedule(call, team_info, trace);
  for (const Decision& decision : trace) {
    // The root leads every level, so it sees each stage.
    if (decision.refused != nullptr && team_info.self == call.root) log_refusal(decision);
  }
  return communicator.collective_state().schedules.add(call, std::move(schedule));
}

void prepare_mapping(Communicator& communicator, const Call& call, const Operands& operands,
                     const Schedule& staged) {
  CollectiveState& collective_state = communicator.collective_state();
  if (!collective_state.mapped_site) {
    collective_state.mapped_site =
        std::make_unique<MappedSite>(job_state().node, *collective_state.bank);
  }
  if (!staged.mapped && collective_state.mapped_site->touches_pool(operands)) {
    staged.mapped = make_mapped_schedule(call, team_info_of(communicator));
  }
}

// What one rank sends to its neighbours need not be as long as what it gets from them, so those
// calls are always planned as their v forms.
const Schedule& look_up_unequal(Communicator& communicator, const CollectiveCall& given,
                                Call call) {
  std::size_t inputs = 1;
  std::size_t outputs = 1;
  if (is_with_neighbours(call.kind) && communicator.topology) {
    if (call.kind == Collective::neighbor_allgather) call.kind = Collective::neighbor_allgatherv;
    if (call.kind == Collective::neighbor_alltoall) call.kind = Collective::neighbor_alltoallv;
    outputs = communicator.topology->sources.size();
    if (call.kind == Collective::neighbor_alltoallv) {
      inputs = communicator.topology->destinations.size();
    }
  }
  const Sizes input_sizes = sizes_of(given.operands.input, inputs);
  const Sizes output_sizes = sizes_of(given.operands.output, outputs);
  call.input_sizes = {input_sizes.data(), input_sizes.size()};
  call.output_sizes = {output_sizes.data(), output_sizes.size()};
  call.shares = given.shares;
  check_own_block(call, communicator.collective_state().self, given.allows_spare_room);
  if (job_has_cards) call.offload = offload_for(communicator, given, call);
  return look_up(communicator, call, given.operands);
}

watchdog::Signature sign_unequal(watchdog::Signature signature, const CollectiveCall& call,
                                 const Schedule& schedule) {
  if (call.kind == Collective::reduce_scatter) {
    signature.bytes = std::accumulate(call.shares.begin(), call.shares.end(), std::uint64_t{0});
  } else if (call.kind == Collective::allgatherv && !call.allows_spare_room) {
    signature.bytes = bytes_in(call.operands.output);
  } else if (call.kind == Collective::allgatherv) {
    // The ranks' rooms may differ, as long as they lead to one algorithm.
    const std::span<const Algorithm> all = algorithms_of(call.kind);
    const auto chosen = std::ranges::find(all, schedule.algorithm, &Algorithm::name);
    signature.algorithm = (chosen - all.begin() + 1) & 0xf;
  }
  return signature;
}

Entered enter_own_plan(Communicator& communicator, const Schedule& schedule, Lifetime lifetime) {
  require_alive(communicator.collective_state().everyone);
  count_operation(0);
  return {schedule,
          enter_in_log(communicator.collective_state(),
                       watchdog::Signature{.other = watchdog::Signature::Other::own_plan,
                                           .is_persistent = lifetime == Lifetime::persistent})};
}

// The other ranks of the root's group are told nothing of a call, and the two directions may differ
// in size. So only an allreduce has more than its kind in common.
Entered enter_inter(Communicator& communicator, const CollectiveCall& given, Lifetime lifetime) {
  if (given.kind == Collective::barrier) return enter_call(communicator, given, lifetime);
  CollectiveState& collective_state = communicator.collective_state();
  require_alive(collective_state.everyone);
  const auto& [input, output, reduction] = given.operands;
  watchdog::Signature signature{.kind = given.kind,
                                .is_persistent = lifetime == Lifetime::persistent};
  Call call{.kind = v_form_of(given.kind), .is_inter = true, .root = given.root};
  if (reduction.op() != nullptr) call.element_size = reduction.element_size();
  const Sizes input_sizes = sizes_of(input, communicator.peers().size());
  const Sizes output_sizes = sizes_of(output, communicator.peers().size());
  if (has_equal_blocks(call.kind)) {
    call.block_size = std::max(input.first.size, output.first.size);
  } else {
    call.input_sizes = {input_sizes.data(), input_sizes.size()};
    call.output_sizes = {output_sizes.data(), output_sizes.size()};
    call.shares = given.shares;
  }
  if (call.kind == Collective::allreduce) {
    signature.set_reduction(reduction);
    signature.bytes = call.block_size;
  }
  if (job_has_cards) call.offload = offload_for(communicator, given, call);
  const Schedule* schedule = collective_state.schedules.find(call);
  if (schedule == nullptr) {
    schedule =
        &collective_state.schedules.add(call, make_inter_schedule(call, sides_of(communicator)));
  }
  count_operation(bytes_in(input));
  return {*schedule, enter_in_log(collective_state, signature)};
}

}  // namespace weft::impl
