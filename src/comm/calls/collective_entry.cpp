#include "comm/calls/collective_entry.hpp"

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <mutex>
#include <numeric>
#include <set>

#include "base/float_modes.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/banks.hpp"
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
void check_own_block(const CollectiveCall& call, Rank self) {
  const CollectiveRecord& record = record_of(call.kind);
  if (call.in_place || is_reduction(call.kind) || is_with_neighbours(call.kind)) return;
  if (has_root(call.kind) && call.root != self) return;
  const Bytes sent = call.operands.input.size_of(record.input == BlockCount::one ? 0 : self);
  const Bytes room = call.operands.output.size_of(record.output == BlockCount::one ? 0 : self);
  if (sent > room || (sent < room && !call.allows_spare_room)) {
    fail(sent > room ? Errc::truncated : Errc::count,
         "this rank sends itself {} bytes, but receives {} from itself", sent, room);
  }
}

/// How many blocks each buffer has, if they are equal. Only between neighbours is that not one.
std::pair<std::size_t, std::size_t> equal_blocks_in(const Communicator& communicator,
                                                    Collective kind) {
  const Topology* const topology = communicator.topology.get();
  if (!is_with_neighbours(kind) || topology == nullptr) return {1, 1};
  const bool has_each = record_of(kind).input == BlockCount::per_destination;
  return {has_each ? topology->destinations.size() : 1, topology->sources.size()};
}

/// A call with the lists of sizes that it points to.
struct CallWithSizes : Call {
  CallWithSizes(const Communicator& communicator, const CollectiveCall& given, const Call& call)
      : Call{call} {
    const auto [input_count, output_count] = equal_blocks_in(communicator, call.kind);
    inputs = sizes_of(given.operands.input, input_count);
    outputs = sizes_of(given.operands.output, output_count);
    input_sizes = {inputs.data(), inputs.size()};
    output_sizes = {outputs.data(), outputs.size()};
    shares = given.shares;
  }
  CallWithSizes(const CallWithSizes&) = delete;

  Sizes inputs;
  Sizes outputs;
};

// A reduce-scatter's plan depends on its shares, and the scratch of an all-to-all in place on its
// longest block.
bool has_elastic_schedule(const Call& call) {
  return !is_reduction(call.kind) && (call.kind != Collective::alltoallv || !call.in_place);
}

/// The schedule of a v form for blocks of any sizes. Only an allgather's depends on their mean.
const Schedule& look_up_elastic(Communicator& communicator, const CollectiveCall& given,
                                Call call) {
  CollectiveState& state = communicator.collective_state();
  const bool is_gathered = call.kind == Collective::allgatherv;
  const std::size_t mean =
      is_gathered ? bytes_in(given.operands.output) / state.everyone.size() : 0;
  const Bytes typical{size_class_of(std::max<std::size_t>(mean, 1))};
  // The others wait for this rank's block if they have room for it, even if it is empty.
  const bool gives_nothing = is_gathered && !call.in_place &&
                             given.operands.input.first.size == 0 &&
                             given.operands.output.size_of(state.self) != 0;
  call.is_elastic = true;
  call.block_size = Bytes{typical + (gives_nothing ? 1 : 0)};  // only the cache reads it
  if (const Schedule* const cached = state.schedules.find(call)) return *cached;
  CallWithSizes alike{communicator, given, call};
  std::ranges::fill(alike.inputs, gives_nothing ? Bytes{} : typical);
  std::ranges::fill(alike.outputs, typical);
  return add_schedule(communicator, alike);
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
                     .may_have_bank = !communicator.is_inter() && suits_bank(collective_state),
                     .prefers_single_copy = settings().single_copy == Settings::SingleCopy::always,
                     .expects_losses = job_state().launcher.keeps_going() ||
                                       processes().has_guests(collective_state.everyone),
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
  CollectiveState& state = communicator.collective_state();
  if (schedule->needs_bank()) state.bank->map();
  return state.schedules.add(call, std::move(schedule));
}

const Schedule* look_up_mapped(Communicator& communicator, const Call& call,
                               const Operands& operands) {
  CollectiveState& state = communicator.collective_state();
  if (!state.mapped_site) {
    state.mapped_site = std::make_unique<MappedSite>(job_state().node, *state.bank);
  }
  if (!state.mapped_site->touches_pool(operands)) return nullptr;
  constexpr auto mapped = ScheduleCache::For::mapped;
  if (const Schedule* const cached = state.schedules.find(call, mapped)) return cached;
  const FloatModesScope modes{FloatModes::standard};
  return &state.schedules.add(call, make_schedule(call, team_info_of(communicator), Family::mapped),
                              mapped);
}

const Schedule& look_up_exact(Communicator& communicator, const Call& call) {
  const Schedule* const cached = communicator.collective_state().schedules.find(call);
  return cached != nullptr ? *cached : add_schedule(communicator, call);
}

Schedules look_up_persistent(Communicator& communicator, Call call, const Operands& operands) {
  const Schedules with_bank = look_up(communicator, call, operands);
  if (has_room_for_persistent(communicator.collective_state(), *with_bank.staged)) return with_bank;
  call.lacks_bank = true;
  return look_up(communicator, call, operands);
}

// What one rank sends to its neighbours need not be as long as what it gets from them, so those
// calls are always planned as their v forms.
Schedules look_up_unequal(Communicator& communicator, const CollectiveCall& given, Call call,
                          Lifetime lifetime) {
  call.kind = record_of(call.kind).v_form;
  check_own_block(given, communicator.collective_state().self);
  if (job_has_cards) call.offload = offload_for(communicator, given, call);
  if (has_elastic_schedule(call)) return {look_up_elastic(communicator, given, call)};
  const CallWithSizes sized{communicator, given, call};
  return lifetime == Lifetime::persistent ? look_up_persistent(communicator, sized, given.operands)
                                          : look_up(communicator, sized, given.operands);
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

// A late barrier uses no bank and no admission queue, since those need calls to start in order.
TaskPtr prepare_late_barrier(Communicator& communicator, SignatureHash signature_hash) {
  const Schedules schedules =
      look_up(communicator, {.kind = Collective::barrier, .lacks_bank = true}, {});
  CallAddress address = next_address(communicator, Lifetime::one_run);
  address.signature_hash = signature_hash;
  address.exposed_bank = nullptr;
  address.call_queue = nullptr;
  const auto entered = communicator.context().enter();
  TaskPtr task = CollectiveTask::make(job_state().resources_of(communicator.context()), schedules,
                                      {}, address, nullptr, nullptr);
  task->takes_turns = false;
  return task;
}

Entered enter_own_plan(Communicator& communicator, const Schedule& schedule, Lifetime lifetime) {
  communicator.failure.require_none();
  count_operation(0);
  return {{schedule},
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
  return {{*schedule}, enter_in_log(collective_state, signature)};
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
