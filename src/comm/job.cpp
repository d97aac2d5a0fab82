#include "comm/job.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/environment.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "process/abort.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {

namespace {

constexpr int fewest_threaded_contexts = 4;
constexpr int most_threaded_contexts = 16;

}  // namespace

JobState::JobState(Launcher& joined, SharedFile file, FileOffset arena, Group neighbours,
                   Engine::Options engine_options)
    : launcher{joined},
      self{launcher.self()},
      node{std::move(file), std::move(neighbours), self,
           settings().contexts != 0 ? settings().contexts : most_threaded_contexts, arena},
      contexts{node.member(self).doorbell, engine_options} {}

JobState::~JobState() = default;

// On a network a context is an endpoint, which all ranks have to open at start-up.
int JobState::usable_contexts() const {
  if (settings().contexts != 0 || has_network || add_context == nullptr)
    return static_cast<int>(contexts.each().size());
  if (!is_threaded) return 1;
  static const auto cpus = static_cast<int>(cpus_of(::getpid()).count());
  return std::clamp(cpus, fewest_threaded_contexts, most_threaded_contexts);
}

// Ids 0 and 1 are the world's and that of the rank alone, which needs no context of its own.
Context& JobState::context_of(CommunicatorId id, int usable) {
  const std::size_t index = id == 0 ? 0 : (id - 1) % usable;
  if (index == 0) return contexts.first();
  const std::lock_guard lock{contexts_mutex};
  while (contexts.each().size() <= index) add_context(*this);
  return *contexts.each()[index];
}

bool is_in_job() { return memberships.load(std::memory_order_acquire) > 0; }

bool has_verdict() { return is_in_job() && job_state().monitor.has_verdict(); }

void settle_after_halt() {
  if (!is_in_job() || CallHistory::own().is_io_thread.get()) return;
  const watchdog::LocalMonitor& monitor = job_state().monitor;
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
  const bool has_left = has_left_job && !is_in_job();
  if (the_launcher != nullptr && !has_left) the_launcher->abort(status);
  abort_process(status);
}

void abort_because(std::string_view reason) {
  start_abort_deadline(1);
  log_line("{}", reason);
  abort_job(1);
}

void abort_for_error(std::string_view consequence) {
  if (has_verdict()) abort_job(1);
  abort_because(current_cause().append(consequence));
}

Communicator& world() { return *job_state().world; }
Communicator& self_communicator() { return *job_state().alone; }
Process own_process() { return job_state().self; }
Group own_job() { return Group::range(Process{0}, job_state().launcher.size()); }
bool keeps_going() { return job_state().launcher.keeps_going(); }
int own_node_in(const Communicator& communicator) {
  const CollectiveState& state = communicator.collective_state();
  return state.placement.node_of(state.self);
}
int program_number() { return job_state().launcher.program_number(); }

std::optional<int> universe_size() {
  if (const auto given = parse_integer<int>(variable(universe_size_variable)); given > 0)
    return given;
  Launcher& launcher = job_state().launcher;
  const int running = launcher.size() + (launcher.parentage() ? 1 : 0);
  const std::optional<int> size = launcher.universe_size();
  return size ? std::optional{std::max(*size, running)} : std::nullopt;
}

CommunicatorPtr take_parent() { return std::move(job_state().parent); }

namespace {

// A switch to another rank costs as much as dozens of tests, and programs do work between theirs.
constexpr std::uint64_t tests_for_each_yield = 16;

bool poll_by(const auto& look) {
  Relaxed<std::uint64_t>& polls = CallHistory::own().polls;
  polls.add(1);
  job_state().monitor.raise_any_verdict();
  const Polled found = look();
  // The thread that is busy may have lost its core to this one.
  if (found == Polled::busy) ::sched_yield();
  if (found == Polled::nothing && job_state().contexts.wait_policy().oversubscribed &&
      polls.get() % tests_for_each_yield == 0) {
    share_core();
  }
  return found != Polled::nothing;
}

}  // namespace

bool poll() {
  return poll_by([&contexts = job_state().contexts] {
    for (const std::unique_ptr<Context>& context : contexts.each()) {
      context->progress_state().count_poll();
    }
    return contexts.poll(Runner::caller);
  });
}

bool poll(Context& context) {
  return poll_by([&] { return context.test(); });
}

void wait_until(Condition done) { job_state().contexts.first().wait_until(done); }

void wake_waiters() { job_state().contexts.first().wake_other_threads(); }

}  // namespace weft::impl
