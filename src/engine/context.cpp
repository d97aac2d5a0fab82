#include "engine/context.hpp"

#include <algorithm>

#include "engine/contexts.hpp"

namespace weft::impl {
namespace {

// The engine has to be there for the rest, and a persistent request needs its task again.
bool may_complete_early(const Request& request) {
  return request.is_watched && !request.is_persistent && !request.is_abandoned &&
         request.task->may_run_on(Runner::engine);
}

}  // namespace

Context::Context(Contexts& all, std::unique_ptr<Transport> transport,
                 const Messenger::Options& options, const Amounts& budget)
    : messenger_{std::move(transport), options},
      all_{all},
      doorbell_{all.doorbell()},
      patience_{all.patience()},
      supplies_{budget} {}

void Context::launch(Request& request) {
  request.task->start();
  if (request.task->may_run_on(Runner::caller)) {
    advance(request);
  } else {
    tasks_.push(&request);
  }
  // A thread that is asleep in a wait has to move this task too, and may be waiting behind it.
  wake_other_threads();
}

void Context::launch_later(Request& request) {
  if (request.task) {
    request.task->start();
  } else {
    // A receive has to match now, for the order of messages. Only the copying can wait.
    request.claimed = messenger_.claim_offer(request.key);
    if (request.claimed == nullptr) return messenger_.receive(request);
  }
  tasks_.push(&request);
  wake_other_threads();
}

void Context::hand_over(Request& request, Urgency urgency) {
  if (request.state.load(std::memory_order_relaxed) != Request::State::active) return;
  messenger_.watch(request);
  if (urgency == Urgency::pressing || !attendance_.is_attended()) {
    all_.engine().summon(*this, urgency);
  } else {
    wake_other_threads();  // the engine may be asleep in its wait for other work
  }
}

void Context::end_visit() noexcept {
  if (attendance_.depart()) return;
  if (has_background_work()) {
    const auto entered = enter();
    all_.engine().summon(*this, Urgency::casual);
  } else if (!lock_.is_permanent()) {
    // The engine left with the lock held, so once that is free nobody else comes here.
    lock_.lock();
    lock_.disable();
  }
}

Polled Context::poll_siblings(Runner runner) { return all_.poll(runner, this); }

void Context::report_failure(Runner runner) {
  if (runner == Runner::caller) std::rethrow_exception(std::exchange(failure_, nullptr));
}

bool Context::advance_tasks(Runner runner) {
  bool moved = false;
  for (std::size_t turns = tasks_.size(); turns > 0 && !tasks_.empty(); --turns) {
    Request& request = *tasks_.pop();
    if (!request.task) {
      messenger_.receive_arrival(request, *request.claimed);
      moved = true;
    } else if (request.task->may_run_on(runner)) {
      moved |= advance(request) != Advance::stalled;
    } else {
      tasks_.push(&request);
    }
  }
  return moved;
}

Advance Context::advance(Request& request) {
  Advance outcome = Advance::finished;
  ++running_tasks_;
  try {
    outcome = request.task->advance(request.status);
  } catch (...) {
    request.error = std::current_exception();
  }
  --running_tasks_;
  if (outcome == Advance::finished) {
    messenger_.complete(request);
  } else if (outcome == Advance::ready && may_complete_early(request)) {
    tasks_.push(&complete_early(request));
    return Advance::moved;
  } else {
    tasks_.push(&request);
  }
  return outcome == Advance::ready ? Advance::stalled : outcome;
}

// The handle may now be released. The task goes on under a request that nobody holds.
Request& Context::complete_early(Request& request) {
  Request& rest = messenger_.requests().take(request.kind, *request.scope);
  rest.state.store(Request::State::active, std::memory_order_relaxed);
  rest.is_abandoned = true;
  rest.task = std::move(request.task);
  messenger_.watch(rest);
  messenger_.complete(request);
  return rest;
}

}  // namespace weft::impl
