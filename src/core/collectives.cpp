#include "core/collectives.hpp"

#include "core/activation.hpp"
#include "core/awaiting.hpp"
#include "core/entering.hpp"
#include "core/runtime.hpp"

namespace weft::impl {
namespace {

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

Request& submit_call(Communicator& communicator, const CollectiveCall& call, Lifetime lifetime) {
  const Entered entered = communicator.is_inter() ? enter_across(communicator, call, lifetime)
                                                  : enter_call(communicator, call, lifetime);
  return submit(communicator, entered, call.operands, lifetime);
}

[[gnu::always_inline]] inline void wait_for(Communicator& communicator, const auto& run) {
  if (run.can_advance()) return;
  communicator.context().wait_until([&] { return run.can_advance(); },
                                    [&] {
                                      require_alive(communicator.venue().everyone);
                                      return awaiting_collective(communicator, run.holdup());
                                    });
}

/// Says whether the call has run between the ranks' buffers, in place of `staged`.
bool run_mapped(Communicator& communicator, const Entered& call, const Operands& operands,
                MappedRun::Reach reach, BankRun& staged) {
  MappedRun run{call.schedule, operands, *communicator.venue().mapped_site, call.seal, reach};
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

[[gnu::always_inline]] inline void run_staged(Communicator& communicator, BankRun& run) {
  do {
    wait_for(communicator, run);
  } while (!run.advance());
}

[[gnu::noinline]] void run_mapped_or_staged(Communicator& communicator, const Entered& call,
                                            const Operands& operands, BankRun& staged) {
  MappedSite& site = *communicator.venue().mapped_site;
  const std::optional<Heat> heat = call.schedule.heat;
  const bool is_attach_chosen = heat && site.race.begin(*heat);
  const bool is_racing = heat && !site.touches_pool(operands);
  const auto reach =
      is_racing && is_attach_chosen ? MappedRun::Reach::attached : MappedRun::Reach::pool;
  if (!run_mapped(communicator, call, operands, reach, staged)) run_staged(communicator, staged);
  if (heat && is_racing) site.race.end(*heat);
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
  if (schedule.may_be_mapped) return run_mapped_or_staged(communicator, call, operands, run);
  run_staged(communicator, run);
}

}  // namespace

void run_schedule(Communicator& communicator, const Schedule& schedule, const Operands& operands) {
  run_to_end(communicator, enter_own_plan(communicator, schedule, Lifetime::one_run), operands);
}

void run_among_everyone(Communicator& communicator, const CollectiveCall& call) {
  run_to_end(communicator, enter_call(communicator, call, Lifetime::one_run), call.operands);
}

void run_collective(Communicator& communicator, const CollectiveCall& call) {
  if (communicator.is_inter()) [[unlikely]] {
    return wait_and_finish(submit(communicator, enter_across(communicator, call, Lifetime::one_run),
                                  call.operands, Lifetime::one_run, Caller::waits));
  }
  run_among_everyone(communicator, call);
}

void broadcast(Communicator& communicator, const View& data, Rank root) {
  run_collective(communicator,
                 {.kind = Collective::bcast, .root = root, .operands = {.output = {data}}});
}

Request& begin_sum(Communicator& communicator, std::uint64_t& value, bool is_last) {
  const CollectiveCall call{
      .kind = Collective::allreduce,
      .in_place = true,
      .operands = {.output = {View::of(&value, sizeof value)},
                   .reduction = {predefined(OperatorKind::sum), predefined(Element::uint64)}},
      .is_last = is_last};
  const Entered entered = enter_call(communicator, call, Lifetime::one_run);
  return submit(communicator, entered, call.operands, Lifetime::one_run, Caller::waits);
}

Request* start_collective(Communicator& communicator, const CollectiveCall& call) {
  return &submit_call(communicator, call, Lifetime::one_run);
}

Request* persistent_collective(Communicator& communicator, const CollectiveCall& call) {
  return &submit_call(communicator, call, Lifetime::persistent);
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
