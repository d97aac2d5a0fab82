#include "core/collectives.hpp"

#include <boost/container/small_vector.hpp>

#include <mutex>
#include <numeric>
#include <set>

#include "base/log.hpp"
#include "base/settings.hpp"
#include "boot/losses.hpp"
#include "core/addressing.hpp"
#include "core/awaiting.hpp"
#include "core/checks.hpp"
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

/// A call that has been checked, and entered in its communicator's ledger.
struct Entered {
  const Schedule& schedule;
  Seal seal;
};

/// Of a call whose blocks differ in size, the total if every rank knows it.
std::uint64_t known_total_of(const CollectiveCall& call) {
  if (call.kind == Collective::reduce_scatter) {
    return std::accumulate(call.shares.begin(), call.shares.end(), std::uint64_t{0});
  }
  if (call.kind != Collective::allgatherv) return watch::Signature::no_size;
  return bytes_in(call.operands.output);
}

Entered enter_own_plan(Communicator& communicator, const Schedule& schedule, Lifetime lifetime) {
  require_alive(communicator.venue().everyone);
  count_deed(0);
  return {schedule, enter_in_ledger(communicator.venue(),
                                    {.other = watch::Signature::Other::own_plan,
                                     .is_persistent = lifetime == Lifetime::persistent})};
}

[[gnu::always_inline]] inline Entered enter_call(Communicator& communicator,
                                                 const CollectiveCall& given, Lifetime lifetime) {
  require_alive(communicator.venue().everyone);
  watch::Signature signature{
      .other = given.is_last ? watch::Signature::Other::leave : watch::Signature::Other::none,
      .kind = given.kind,
      .is_persistent = lifetime == Lifetime::persistent};
  Call call{.kind = given.kind,
            .in_place = given.in_place,
            .persistent = lifetime == Lifetime::persistent};
  if (has_root(given.kind)) {
    if (!is_peer(communicator, given.root)) {
      refuse_rank(Errc::root, "root", given.root, communicator);
    }
    signature.root = call.root = given.root;
  }
  if (const Reduction& reduction = given.operands.reduction; reduction.op() != nullptr) {
    signature.op = reduction.op()->kind();
    call.commutative = reduction.is_commutative();
    call.element_size = reduction.element_size();
  }
  const Schedule* schedule = nullptr;
  if (!has_equal_blocks(given.kind) || is_with_neighbours(given.kind)) {
    schedule = &look_up_unequal(communicator, given, call);
    signature.bytes = known_total_of(given);
    count_deed(bytes_in(given.in_place ? given.operands.output : given.operands.input));
  } else {
    call.block_size = block_size_of(given, given.root == communicator.rank());
    schedule = &look_up(communicator, call, given.operands);
    if (!only_synchronizes(given.kind)) signature.bytes = call.block_size;
    count_deed(call.block_size);
  }
  return {*schedule, enter_in_ledger(communicator.venue(), signature)};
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

Request& submit(Communicator& communicator, const Entered& call, const Operands& operands,
                Lifetime lifetime, Caller caller = Caller::may_leave) {
  // Calls on the bank take ticks in place of numbers, which lets blocking ones skip all this.
  const Schedule& schedule = call.schedule;
  CallAddress address = schedule.is_bank_only()
                            ? CallAddress{.group = &communicator.venue().everyone}
                            : next_address(communicator, lifetime);
  address.seal = call.seal;
  if (watch::Ledger* const ledger = communicator.venue().ledger)
    address.open_tasks = &ledger->tasks;
  Context& context = communicator.context();
  const auto entered = context.enter();
  const Venue& venue = communicator.venue();
  TaskPtr task = CollectiveTask::make(context, schedule, operands, address, venue.bank.get(),
                                      venue.mapped_site.get());
  task->takes_turns = lifetime == Lifetime::one_run;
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
  if (run.can_advance()) return;
  communicator.context().wait_until([&] { return run.can_advance(); },
                                    [&] {
                                      require_alive(communicator.venue().everyone);
                                      return awaiting_collective(communicator, run.holdup());
                                    });
}

/// Says whether the call has run between pool buffers, in place of `staged`.
[[gnu::noinline]] bool run_mapped(Communicator& communicator, const Entered& call,
                                  const Operands& operands, BankRun& staged) {
  MappedRun run{call.schedule, operands, *communicator.venue().mapped_site, call.seal};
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

[[gnu::always_inline]] inline void run_to_end(Communicator& communicator, const Entered& call,
                                              const Operands& operands) {
  const Schedule& schedule = call.schedule;
  if (!schedule.is_bank_only() || runtime().contexts.engine().is_exclusive()) {
    return wait_and_finish(submit(communicator, call, operands, Lifetime::one_run, Caller::waits));
  }
  Venue& venue = communicator.venue();
  BankRun run{schedule, operands, *venue.bank, venue.scratch.reserve(scratch_for(schedule)),
              call.seal};
  if (schedule.may_be_mapped && run_mapped(communicator, call, operands, run)) return;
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
              .expects_losses = runtime().launcher.keeps_going(),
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
  run_to_end(communicator, enter_own_plan(communicator, schedule, Lifetime::one_run), operands);
}

void run_among_everyone(Communicator& communicator, const CollectiveCall& call) {
  run_to_end(communicator, enter_call(communicator, call, Lifetime::one_run), call.operands);
}

void run_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  run_among_everyone(communicator, call);
}

Request& begin_collective(Communicator& communicator, const CollectiveCall& call) {
  const Entered entered = enter_call(communicator, call, Lifetime::one_run);
  return submit(communicator, entered, call.operands, Lifetime::one_run, Caller::waits);
}

Request* start_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  const Entered entered = enter_call(communicator, call, Lifetime::one_run);
  return &submit(communicator, entered, call.operands, Lifetime::one_run);
}

Request* persistent_collective(Communicator& communicator, const CollectiveCall& call) {
  refuse_inter(communicator);
  const Entered entered = enter_call(communicator, call, Lifetime::persistent);
  return &submit(communicator, entered, call.operands, Lifetime::persistent);
}

Request* start_schedule(Communicator& communicator, const Schedule& schedule,
                        const Operands& operands) {
  return &submit(communicator, enter_own_plan(communicator, schedule, Lifetime::one_run), operands,
                 Lifetime::one_run);
}

Request* persistent_schedule(Communicator& communicator, const Schedule& schedule,
                             const Operands& operands) {
  return &submit(communicator, enter_own_plan(communicator, schedule, Lifetime::persistent),
                 operands, Lifetime::persistent);
}

}  // namespace weft::impl
