#include "comm/calls/collectives.hpp"

#include "comm/banks.hpp"
#include "comm/calls/blocking_exchange.hpp"
#include "comm/calls/collective_entry.hpp"
#include "comm/calls/requests.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

Request& submit(Communicator& communicator, const Entered& call, const Operands& operands,
                Lifetime lifetime, Caller caller = Caller::may_leave) {
  // Calls on the bank take the bank's sequence numbers in place of call numbers, which lets
  // blocking calls skip all this.
  const Schedule& schedule = *call.schedules.staged;
  CollectiveState& collective_state = communicator.collective_state();
  CallAddress address = schedule.is_bank_only() ? CallAddress{.communicator = &communicator,
                                                              .bank = collective_state.bank.get()}
                                                : next_address(communicator, lifetime);
  address.signature_hash = call.signature_hash;
  if (collective_state.log != nullptr) address.open_tasks = &collective_state.log->tasks;
  MappedSite* site = collective_state.mapped_site.get();
  auto own_bank =
      lifetime == Lifetime::persistent ? open_persistent_bank(collective_state, schedule) : nullptr;
  if (own_bank) {
    address.bank = &own_bank->bank;
    site = own_bank->mapped_site.get();
  }
  Context& context = communicator.context();
  const auto entered = context.enter();
  TaskPtr task = CollectiveTask::make(job_state().resources_of(context), call.schedules, operands,
                                      address, site, std::move(own_bank));
  task->takes_turns = lifetime == Lifetime::one_run;
  Request& request = new_request(communicator, Request::Kind::collective);
  request.task = std::move(task);
  request.status = {};
  request.is_persistent = lifetime == Lifetime::persistent;
  if (!request.is_persistent) activate(context, request, caller);
  return request;
}

/// Its bytes are one block, or all that this rank gives where blocks differ.
[[gnu::noinline]] void note_call(const CollectiveCall& call) {
  const auto& [input, output, reduction] = call.operands;
  note_collective(has_root(call.kind) ? call.root : no_rank,
                  has_common_size(call.kind)
                      ? std::size_t{std::max(input.first.size, output.first.size)}
                      : bytes_in(call.in_place ? output : input));
}

Request& submit_call(Communicator& communicator, const CollectiveCall& call, Lifetime lifetime) {
  if (is_observing() && lifetime == Lifetime::one_run) [[unlikely]] {
    note_call(call);
  }
  const Entered entered = communicator.is_inter() ? enter_inter(communicator, call, lifetime)
                                                  : enter_call(communicator, call, lifetime);
  return submit(communicator, entered, call.operands, lifetime);
}

template <class Run>
struct AwaitedRun {
  WaitDescription operator()() const {
    return awaiting_collective(communicator, run.wait_reason());
  }
  [[nodiscard]] Holdup holdup() const {
    return holdup_of_collective(communicator, run.wait_reason(), run.fragment_bytes());
  }

  Communicator& communicator;
  const Run& run;
};

template <class Run>
[[gnu::always_inline]] inline void wait_for(Communicator& communicator, const Run& run) {
  if (run.can_advance()) return;
  const auto can_advance = [&] {
    if (run.can_advance()) return true;
    communicator.failure.require_none();
    return false;
  };
  communicator.context().wait_until(can_advance, AwaitedRun<Run>{communicator, run});
}

/// Says whether the call has run between the ranks' buffers, in place of `staged`.
[[gnu::noinline]] bool run_mapped(Communicator& communicator, const Entered& call,
                                  const Operands& operands, InOrderDriver& staged) {
  MappedRun run{call.schedules.mapped, operands, *communicator.collective_state().mapped_site,
                call.signature_hash};
  try {
    while (!run.is_over()) {
      wait_for(communicator, run);
      run.advance();
    }
  } catch (...) {
    run.give_up();
    throw;
  }
  if (!run.has_served()) return false;
  wait_for(communicator, staged);
  staged.skip();
  run.rethrow_error();
  return true;
}

/// For a blocking call that the in-order driver cannot run.
[[gnu::noinline]] void run_in_context(Communicator& communicator, const Entered& call,
                                      const Operands& operands) {
  const SizedSchedule& schedule = call.schedules.staged;
  if (!schedule->is_exchange || schedule->may_be_mapped || is_recording() ||
      !may_run_on_stack(job_state().contexts)) {
    return wait_and_finish(submit(communicator, call, operands, Lifetime::one_run, Caller::waits));
  }
  CallAddress address = next_address(communicator, Lifetime::one_run);
  address.signature_hash = call.signature_hash;
  run_exchange(communicator, schedule, operands, address);
}

[[gnu::always_inline]] inline void run_to_end(Communicator& communicator, const Entered& call,
                                              const Operands& operands) {
  const SizedSchedule& schedule = call.schedules.staged;
  if (!schedule->is_bank_only() || !may_run_on_stack(job_state().contexts)) {
    return run_in_context(communicator, call, operands);
  }
  CollectiveState& collective_state = communicator.collective_state();
  InOrderDriver driver{schedule,
                       operands,
                       collective_state.scratch.reserve(scratch_for(*schedule)),
                       {*collective_state.bank, schedule, call.signature_hash}};
  if (schedule->may_be_mapped && run_mapped(communicator, call, operands, driver)) return;
  do {
    wait_for(communicator, driver);
  } while (!driver.advance());
}

/// Apart from `run_collective`, whose usual case then needs no stack frame.
[[gnu::noinline]] void run_in_full(Communicator& communicator, const CollectiveCall& call) {
  if (is_observing()) note_call(call);
  if (!communicator.is_inter()) return run_among_everyone(communicator, call);
  run_in_context(communicator, enter_inter(communicator, call, Lifetime::one_run), call.operands);
}

}  // namespace

void run_schedule(Communicator& communicator, const Schedule& schedule, const Operands& operands) {
  if (schedule.needs_bank()) communicator.collective_state().bank->map();
  run_to_end(communicator, enter_own_plan(communicator, schedule, Lifetime::one_run), operands);
}

void run_among_everyone(Communicator& communicator, const CollectiveCall& call) {
  run_to_end(communicator, enter_call(communicator, call, Lifetime::one_run), call.operands);
}

void run_collective(Communicator& communicator, const CollectiveCall& call) {
  if (is_observing() || communicator.is_inter()) [[unlikely]] {
    return run_in_full(communicator, call);
  }
  run_among_everyone(communicator, call);
}

void broadcast(Communicator& communicator, const View& data, Rank root) {
  run_collective(communicator,
                 {.kind = Collective::bcast, .root = root, .operands = {.output = {data}}});
}

Request& begin_collective(Communicator& communicator, const CollectiveCall& call) {
  if (is_observing()) note_collective(no_rank, 0);
  const Entered entered = enter_call(communicator, call, Lifetime::one_run);
  return submit(communicator, entered, call.operands, Lifetime::one_run, Caller::waits);
}

void barrier(Communicator& communicator) {
  run_collective(communicator, {.kind = Collective::barrier});
}

CollectiveCall allreduce_in_place(const View& values, OperatorKind op, Element element) {
  return {.kind = Collective::allreduce,
          .in_place = true,
          .operands = {.output = {values}, .reduction = {predefined(op), predefined(element)}}};
}

Request& begin_sum(Communicator& communicator, std::uint64_t& value, bool is_last) {
  CollectiveCall call =
      allreduce_in_place(View::of(&value, sizeof value), OperatorKind::sum, Element::uint64);
  call.is_last = is_last;
  return begin_collective(communicator, call);
}

Request* start_collective(Communicator& communicator, const CollectiveCall& call) {
  if (communicator.failure.error()) [[unlikely]] {
    return &failed_request(communicator, Request::Kind::collective);
  }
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
