#include "engine/context.hpp"

#include <sched.h>

#include <algorithm>

#include "base/descriptor_watch.hpp"

namespace weft::impl {

void Context::launch(Request& request) {
  request.task->start();
  advance(request);
  // A thread that is asleep in a wait has to move this task too, and may be waiting behind it.
  wake_other_threads();
}

void Context::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  {
    const auto entered = enter();
    limit = std::min(limit, messenger_.prepare_to_sleep());
  }
  watch_->sleep(ticket, limit);
}

// The owner may not be polling, so work can be waiting and the caller must not fall asleep.
bool Context::yield_to_owner() {
  ::sched_yield();
  return true;
}

bool Context::advance_tasks() {
  bool moved = false;
  for (std::size_t turns = tasks_.size(); turns > 0 && !tasks_.empty(); --turns) {
    moved |= advance(*tasks_.pop()) != Advance::stalled;
  }
  return moved;
}

Advance Context::advance(Request& request) {
  Advance outcome = Advance::finished;
  try {
    outcome = request.task->advance(request.status);
  } catch (...) {
    request.error = std::current_exception();
  }
  if (outcome == Advance::finished) {
    messenger_.complete(request);
  } else {
    tasks_.push(&request);
  }
  return outcome;
}

}  // namespace weft::impl
