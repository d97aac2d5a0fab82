#include "core/collectives.hpp"

#include <boost/container/small_vector.hpp>

#include <mutex>
#include <set>

#include "base/log.hpp"
#include "base/settings.hpp"
#include "core/addressing.hpp"
#include "core/runtime.hpp"
#include "core/venue.hpp"
#include "plan/job_policy.hpp"
#include "plan/mapping.hpp"

namespace weft::impl {
namespace {

enum class Lifetime : bool { one_run, persistent };

constexpr bool is_among(Collective kind, std::same_as<Collective> auto... kinds) {
  return ((kind == kinds) || ...);
}

constexpr bool is_with_neighbours(Collective kind) {
  using enum Collective;
  return is_among(kind, neighbor_allgather, neighbor_alltoall, neighbor_allgatherv,
                  neighbor_alltoallv);
}

/// The size of every block, after checking that a rank with both buffers gives the same for each.
[[gnu::always_inline]] inline Bytes block_size_of(const CollectiveCall& call, bool is_root) {
  using enum Collective;
  const Bytes input = call.operands.input.first.size;
  const Bytes output = call.operands.output.first.size;
  if (call.kind == bcast) return output;
  if (has_root(call.kind) && !is_root) return call.kind == scatter ? output : input;
  if (call.in_place) return call.kind == scatter ? input : output;
  if (input != output && call.kind != exscan) [[unlikely]] {
    fail(input > output ? Errc::truncated : Errc::count,
         "each block sent has {} bytes, but each block received has {}", input, output);
  }
  return input;
}

/// Once for each rule and reason. A tuning file is only advice, so its rules give way quietly.
void log_refusal(const Decision& decision) {
  if (!decision.refused->is_forced() && settings().log != Settings::Log::info) return;
  static std::mutex mutex;
  static auto& logged = *new std::set<std::pair<const Rule*, std::string_view>>;
  const std::lock_guard lock{mutex};
  if (logged.emplace(decision.refused, decision.obstacle).second) {
    log_line("{}", describe_refusal(decision));
  }
}

[[gnu::noinline]] const Schedule& add_schedule(Communicator& communicator, const Call& call) {
  if (is_with_neighbours(call.kind) && !communicator.topology) {
    fail(Errc::topology, "the communicator has no topology");
  }
  const Party party = party_of(communicator);
  Account account;
  Ref<const Schedule> schedule = make_schedule(call, party, account);
  for (const Decision& decision : account) {
    // The root leads every level, so it sees each stage.
    if (decision.refused != nullptr && party.self == call.root) log_refusal(decision);
  }
  return communicator.venue().schedules.add(call, std::move(schedule));
}

/// A rank plans for the pool only once it uses it.
[[gnu::noinline]] void prepare_mapping(Communicator& communicator, const Call& call,
                                       const Operands& operands, const Schedule& staged) {
  Venue& venue = communicator.venue();
  if (!venue.mapped_site) {
    venue.mapped_site = std::make_unique<MappedSite>(runtime().node, *venue.bank);
  }
  if (!staged.mapped && venue.mapped_site->touches_pool(operands)) {
    staged.mapped = make_mapped_schedule(call, party_of(communicator));
  }
}

[[gnu::always_inline]] inline const Schedule& look_up(Communicator& communicator, const Call& call,
                                                      const Operands& operands) {
  const Schedule* const cached = communicator.venue().schedules.find(call);
  const Schedule& schedule = cached != nullptr ? *cached : add_schedule(communicator, call);
  if (schedule.may_be_mapped) prepare_mapping(communicator, call, operands, schedule);
  return schedule;
}

using Sizes = boost::container::small_vector<Bytes, 64>;

Sizes sizes_of(const BlockViews& blocks, std::size_t equal_count) {
  Sizes sizes(blocks.each.empty() ? equal_count : 0, blocks.first.size);
  for (const View& block : blocks.each) sizes.push_back(block.size);
  return sizes;
}

/// The block that a rank hands to itself is only copied, so nobody else would notice a misfit.
void check_own_block(const Call& call, Rank self) {
  using enum Collective;
  if (call.in_place || !is_among(call.kind, gatherv, scatterv, allgatherv, alltoallv)) return;
  if (has_root(call.kind) && call.root != self) return;
  const Bytes sent = call.input_sizes[is_among(call.kind, scatterv, alltoallv) ? self : 0];
  const Bytes room = call.output_sizes[call.kind == scatterv ? 0 : self];
  if (sent != room) {
    fail(sent > room ? Errc::truncated : Errc::count,
         "this rank sends itself {} bytes, but receives {} from itself", sent, room);
  }
}

// What one rank sends to its neighbours need not be as long as what it gets from them, so those
// calls are always planned as their v forms.
[[gnu::noinline]] const Schedule& look_up_unequal(Communicator& communicator,
                                                  const CollectiveCall& given, Call call) {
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
  check_own_block(call, communicator.venue().self);
  return look_up(communicator, call, given.operands);
}

[[gnu::always_inline]] inline const Schedule& schedule_for(Communicator& communicator,
                                                           const CollectiveCall& given,
                                                           Lifetime lifetime) {
  Call call{.kind = given.kind,
            .in_place = given.in_place,
            .persistent = lifetime == Lifetime::persistent};
  if (has_root(given.kind)) {
    if (!is_peer(communicator, given.root)) {
      refuse_rank(Errc::root, "root", given.root, communicator);
    }
    call.root = given.root;
  }
  if (const Reduction& reduction = given.operands.reduction; reduction.op() != nullptr) {
    call.commutative = reduction.is_commutative();
    call.element_size = reduction.element_size();
  }
  if (!has_equal_blocks(given.kind) || is_with_neighbours(given.kind)) {
    return look_up_unequal(communicator, given, call);
  }
  call.block_size = block_size_of(given, given.root == communicator.rank());
  return look_up(communicator, call, given.operands);
}

CallAddress next_address(Communicator& communicator, Lifetime lifetime) {
  Venue& venue = communicator.venue();
  const bool persistent = lifetime == Lifetime::persistent;
  return {.group = &venue.everyone,
          .self = runtime().self,
          .channel = persistent ? Envelope::channel_of(communicator.id(), Traffic::persistent)
                                : venue.channel,
          .call = persistent ? venue.persistent_calls++ : venue.calls++,
          .scope = &communicator,
          .exposed_bank = persistent ? nullptr : &venue.exposed_bank,
          .line = persistent ? nullptr : &venue.line,
          .bank = venue.bank.get(),
          .placement = &venue.placement};
}

enum class Caller : bool { waits, may_leave };

Request& submit(Communicator& communicator, const Schedule& schedule, const Operands& operands,
                Lifetime lifetime, Caller caller = Caller::may_leave) {
  // Calls on the bank take ticks in place of numbers, which lets blocking ones skip all this.
  const CallAddress address =
      schedule.is_bank_only() ? CallAddress{} : next_address(communicator, lifetime);
  Context& context = communicator.context();
  const auto entered = context.enter();
  const Venue& venue = communicator.venue();
  TaskPtr task = CollectiveTask::make(context, schedule, operands, address, venue.bank.get(),
                                      venue.mapped_site.get());
  Request& request = new_request(communicator, Request::Kind::collective);
  request.task = std::move(task);
  request.status = {};
  request.is_persistent = lifetime == Lifetime::persistent;
  if (request.is_persistent) return request;
  if (caller == Caller::waits && request.task->may_run_on(Runner::caller)) {
    activate(context, request);
  } else {
    activate_for_engine(context, request);
  }
  return request;
}

void refuse_inter(const Communicator& communicator) {
  if (communicator.is_inter()) [[unlikely]] {
    fail(Errc::unsupported, "collectives on an intercommunicator are not supported");
  }
}

[[gnu::always_inline]] inline void wait_for(Communicator& communicator, const auto& run) {
  if (!run.can_advance()) communicator.context().wait_until([&] { return run.can_advance(); });
}

/// Says whether the call has run between pool buffers, in place of `staged`.
[[gnu::noinline]] bool run_mapped(Communicator& communicator, const Schedule& schedule,
                                  const Operands& operands, BankRun& staged) {
  MappedRun run{schedule, operands, *communicator.venue().mapped_site};
  while (!run.is_over()) {
    wait_for(communicator, run);
    run.advance();
  }
  if (!run.has_served()) return false;
  wait_for(communicator, staged);
  staged.skip();
  run.rethrow_error();
  return true;
}

[[gnu::always_inline]] inline void run_to_end(Communicator& communicator, const Schedule& schedule,
                                              const Operands& operands) {
  if (!schedule.is_bank_only() || runtime().contexts.engine().is_exclusive()) {
    return wait_and_finish(
        submit(communicator, schedule, operands, Lifetime::one_run, Caller::waits));
  }
  Venue& venue = communicator.venue();
  BankRun run{schedule, operands, *venue.bank, venue.scratch.reserve(scratch_for(schedule))};
  if (schedule.may_be_mapped && run_mapped(communicator, schedule, operands, run)) return;
  do {
    wait_for(communicator, run);
  } while (!run.advance());
}

}  // namespace

Party party_of(const Communicator& communicator) {
  const Venue& venue = communicator.venue();
  Party party{.size = venue.everyone.size(),
              .self = venue.self,
              .has_bank = venue.bank != nullptr,
              .prefers_single_copy = settings().single_copy == Settings::SingleCopy::always,
              .placement = &venue.placement,
              .policy = &job_policy()};
  if (const Topology* const topology = communicator.topology.get()) {
    party.sources = topology->sources;
    party.destinations = topology->destinations;
    party.is_grid = topology->is_grid;
  }
  return party;
}

void run_schedule(Communicator& communicator, const Schedule& schedule, const Operands& operands) {
  run_to_end(communicator, schedule, operands);
}

void run_among_everyone(Communicator& communicator, const CollectiveCall& call) {
  run_to_end(communicator, schedule_for(communicator, call, Lifetime::one_run), call.operands);
}

void run_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  run_among_everyone(communicator, call);
}

Request& begin_collective(Communicator& communicator, const CollectiveCall& call) {
  const Schedule& schedule = schedule_for(communicator, call, Lifetime::one_run);
  return submit(communicator, schedule, call.operands, Lifetime::one_run, Caller::waits);
}

Request* start_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  const Schedule& schedule = schedule_for(communicator, call, Lifetime::one_run);
  return &submit(communicator, schedule, call.operands, Lifetime::one_run);
}

Request* persistent_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  const Schedule& schedule = schedule_for(communicator, call, Lifetime::persistent);
  return &submit(communicator, schedule, call.operands, Lifetime::persistent);
}

Request* start_schedule(Communicator& communicator, const Schedule& schedule,
                        const Operands& operands) {
  return &submit(communicator, schedule, operands, Lifetime::one_run);
}

Request* persistent_schedule(Communicator& communicator, const Schedule& schedule,
                             const Operands& operands) {
  return &submit(communicator, schedule, operands, Lifetime::persistent);
}

}  // namespace weft::impl
