#include "comm/calls/collective_entry.hpp"

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <mutex>
#include <numeric>
#include <set>

#include "base/float_modes.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "plan/lower/lowering.hpp"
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
  const CollectiveRecord& record = record_of(call.kind);
  if (call.in_place || is_reduction(call.kind) || is_with_neighbours(call.kind)) return;
  if (has_root(call.kind) && call.root != self) return;
  const Bytes sent = call.input_sizes[record.input == BlockCount::one ? 0 : self];
  const Bytes room = call.output_sizes[record.output == BlockCount::one ? 0 : self];
  if (sent > room || (sent < room && !allows_spare_room)) {
    fail(sent > room ? Errc::truncated : Errc::count,
         "this rank sends itself {} bytes, but receives {} from itself", sent, room);
  }
}

void log_left_to_threads(Collective kind) {
  static std::atomic<std::uint64_t> logged = 0;
  const std::uint64_t bit = std::uint64_t{1} << static_cast<int>(kind);
  if (settings().log != Settings::Log::info || (logged.fetch_or(bit) & bit) != 0) return;
  log_line("the card does not run {}{}, so it goes to the engine threads",
           record_of(kind).has_chains ? "this call of " : "", name_of(kind));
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
  if (communicator.is_inter()) {
    const int first = team_info.self - communicator.rank();
    team_info.local_group = {first, communicator.size()};
    team_info.remote_group = {first == 0 ? communicator.size() : 0, communicator.peers().size()};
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
    staged.mapped = make_schedule(call, team_info_of(communicator), Family::mapped);
  }
}

// What one rank sends to its neighbours need not be as long as what it gets from them, so those
// calls are always planned as their v forms.
const Schedule& look_up_unequal(Communicator& communicator, const CollectiveCall& given,
                                Call call) {
  std::size_t inputs = 1;
  std::size_t outputs = 1;
  if (is_with_neighbours(call.kind) && communicator.topology) {
    call.kind = record_of(call.kind).v_form;
    outputs = communicator.topology->sources.size();
    if (record_of(call.kind).input == BlockCount::per_destination) {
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
    signature.algorithm = (schedule.record - algorithms_of(call.kind).data() + 1) & 0xf;
  }
  return signature;
}

Entered enter_own_plan(Communicator& communicator, const Schedule& schedule, Lifetime lifetime) {
  communicator.failure.require_none();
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
  communicator.failure.require_none();
  const auto& [input, output, reduction] = given.operands;
  watchdog::Signature signature{.kind = given.kind,
                                .is_persistent = lifetime == Lifetime::persistent};
  const Collective kind = is_reduction(given.kind) ? given.kind : record_of(given.kind).v_form;
  Call call{.kind = kind, .is_inter = true, .root = given.root};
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
    schedule = &collective_state.schedules.add(
        call, make_schedule(call, team_info_of(communicator), Family::intercommunicator));
  }
  count_operation(bytes_in(input));
  return {*schedule, enter_in_log(collective_state, signature)};
}

Offload offload_for(const Communicator& communicator, const CollectiveCall& given,
                    const Call& call) {
  const CollectiveState& collective_state = communicator.collective_state();
  // Leaving the job must work after the NIC has failed.
  if (given.is_last || collective_state.everyone.size() == 1) return {};
  if (fits_card(call, collective_state.everyone.size()) &&
      communicator.id() < Binding::most_communicators) {
    return communicator.context().card()->atomic_for(given.operands.reduction).offload;
  }
  if (job_state().self == 0) log_left_to_threads(call.kind);
  return {};
}

}  // namespace weft::impl
