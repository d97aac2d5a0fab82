#include "engine/context.hpp"

#include <algorithm>

#include "engine/contexts.hpp"

namespace weft::impl {

Context::Context(Contexts& all, std::unique_ptr<Transport> transport,
                 const Messenger::Options& options)
    : messenger_{std::move(transport), options},
      all_{all},
      doorbell_{all.doorbell()},
      patience_{all.patience()} {}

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
  } else {
    tasks_.push(&request);
  }
  return outcome;
}

}  // namespace weft::impl
