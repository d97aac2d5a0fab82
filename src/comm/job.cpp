#include "comm/job.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "base/settings.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "process/abort.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {

JobState::JobState(Launcher& joined, SharedFile file, Group neighbours,
                   Engine::Options engine_options)
    : launcher{joined},
      self{launcher.self()},
      node{std::move(file), std::move(neighbours), self, settings().contexts},
      contexts{node.member(self).doorbell, engine_options} {}

JobState::~JobState() = default;

bool is_in_job() { return memberships.load(std::memory_order_acquire) > 0; }

bool has_verdict() { return is_in_job() && job_state().watchdog->monitor().has_verdict(); }

void settle_after_halt() {
  if (!is_in_job() || CallHistory::own().is_io_thread.get()) return;
  const watchdog::LocalMonitor& monitor = job_state().watchdog->monitor();
  const auto has_halted = [](const std::unique_ptr<Context>& context) {
    const auto entered = context->enter();
    return context->has_halted();
  };
  while (monitor.has_busy_io_thread() &&
         std::ranges::any_of(job_state().contexts.each(), has_halted)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
}

void abort_job(int status) {
  const bool has_left = the_job_state != nullptr && job_state().alone && !is_in_job();
  if (the_launcher != nullptr && !has_left) the_launcher->abort(status);
  abort_process(status);
}

Communicator& world() { return *job_state().world; }
Communicator& self_communicator() { return *job_state().alone; }
Process own_process() { return job_state().self; }
Group lost_among(const Group& group) {
  std::vector<Process> lost;
  for (const Loss& loss : list_losses()) lost.push_back(loss.process);
  return Group{std::move(lost)}.intersected_with(group);
}
int own_node_in(const Communicator& communicator) {
  const CollectiveState& state = communicator.collective_state();
  return state.placement.node_of(state.self);
}
int program_number() { return job_state().launcher.program_number(); }

void poll() {
  CallHistory::own().polls.add(1);
  job_state().watchdog->monitor().raise_any_verdict();
  Contexts& contexts = job_state().contexts;
  for (const std::unique_ptr<Context>& context : contexts.each()) {
    context->progress_state().count_poll();
  }
  const Polled found = contexts.poll(Runner::caller);
  // The thread that is busy may have lost its core to this one.
  if (found == Polled::busy ||
      (found == Polled::nothing && contexts.wait_policy().oversubscribed)) {
    ::sched_yield();
  }
}

void wait_until(Condition done) { job_state().contexts.first().wait_until(done); }

void wake_waiters() { job_state().contexts.first().wake_other_threads(); }

}  // namespace weft::impl
