#include "core/job.hpp"

#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/error.hpp"
#include "base/float_modes.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/standard_streams.hpp"
#include "base/version.hpp"
#include "boot/abort.hpp"
#include "core/activation.hpp"
#include "core/agreement.hpp"
#include "core/checks.hpp"
#include "core/leaving.hpp"
#include "core/lending/dispatcher.hpp"
#include "core/network.hpp"
#include "core/offloading.hpp"
#include "core/runtime.hpp"
#include "core/tracing.hpp"
#include "plan/job_policy.hpp"
#include "watch/watch.hpp"

namespace weft::impl {
namespace {

std::mutex membership_mutex;
std::atomic<int> memberships = 0;
/// Whether one of those is unused, and whether that is the only one.
bool has_unused_membership = false;
bool is_idle = false;
// Set before the runtime, so that a failure in making that can still end the other ranks.
Launcher* the_launcher = nullptr;
// Null without WEFT_TRACE. Like the runtime, it is never destroyed.
JobTrace* the_trace = nullptr;

const char* describe_executor() {
  if (job_has_cards) return "triggered and threads";
  if (settings().executor == Settings::Executor::inline_) return "inline";
  return settings().executor == Settings::Executor::threads ? "threads" : "inline and threads";
}

void greet(const Runtime& job) {
  for (const std::string& warning : settings().warnings()) log_line("{}", warning);
  if (settings().log == Settings::Log::info) {
    const int nodes = job.count_nodes();
    log_line("version {}, {} ranks, {} node{}, transport {}, executor {}", version,
             job.launcher.size(), nodes, nodes == 1 ? "" : "s", job.describe_transport(),
             describe_executor());
  }
}

/// The others wait for a rank that cannot start, and not every launcher ends them when it exits.
Runtime* make_runtime(Launcher& launcher) {
  try {
    if (is_trace_wanted()) the_trace = new JobTrace{launcher.self()};
    watch::publish_job_name(launcher);
    return new Runtime{launcher};
  } catch (...) {
    const auto at_exit = [](int status, void*) { abort_job(status % 256 != 0 ? status : 1); };
    if (launcher.size() > 1) on_exit(at_exit, nullptr);
    throw;
  }
}

void start_runtime() {
  const FloatModesScope modes{FloatModes::standard};  // all ranks must read a tuning file alike
  reserve_standard_streams();
  job_policy();  // a bad setting stops start-up before anyone waits for this rank
  const bool had_one_thread = watch::list_threads().size() == 1;
  the_launcher = join_launcher().release();
  the_runtime = make_runtime(*the_launcher);
  Runtime& job = runtime();
  if (job.network) job.network->begin_start_up();
  const Lineage genesis{.parent_id = CommunicatorId{0}, .traffic = Traffic::setup, .number = ~0U};
  job.world = establish(genesis, Group::range(Process{0}, job.launcher.size()));
  job.alone = establish(genesis, Group::range(job.self, 1));
  if (job.network) job.network->end_start_up();
  job.settle_on_host();
  name_communicator(*job.world, "the world");
  name_communicator(*job.alone, "this rank alone");
  // Otherwise a thread that has appeared meanwhile may be the program's.
  if (had_one_thread) job.watch->witness().take_other_threads_as_own();
  job.watch->start();
  if (job.launcher.keeps_going()) {
    job.launcher.publish(started_key, "");
    job.launcher.fence_while(job.contexts.doorbell(), wait_until);
  }
  if (job.self == 0) greet(job);
  if (the_trace != nullptr) the_trace->begin(*job.world);
}

/// Survivors leave without what needs all ranks. The launcher's fence still keeps them together.
void unless_lost(const auto& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.code() != Errc::lost || !runtime().launcher.keeps_going()) throw;
  }
}

/// While a process is idle, the job takes its exit as a departure and not as a loss.
void set_idle(bool becomes_idle) {
  if (becomes_idle == is_idle) return;
  if (becomes_idle) finish_sends();
  const bool is_watched = runtime().watch->set_idle(becomes_idle);
  // Ranks that cannot hear of the exit would wait for this one for ever.
  runtime().launcher.set_idle(becomes_idle && is_watched);
  is_idle = becomes_idle;
}

void leave_together(Runtime& job) {
  if (job.network) {
    job.watch->witness().park_other_threads();
    job.network->leave(job.contexts.first());
  } else if (job.launcher.keeps_going()) {
    job.launcher.fence_while(job.contexts.doorbell(), wait_until);
  }
}

void stop_runtime() {
  Runtime& job = runtime();
  finish_callbacks();
  lending::Dispatcher::close_all();
  // A rank gets here only after its receives, so this also sees abandoned sends to their end.
  bool have_all_come = true;
  unless_lost([&] { have_all_come = meet_for_last_time(); });
  if (!have_all_come) set_idle(true);
  job.contexts.engine().stop();
  if (the_trace != nullptr && have_all_come) unless_lost([] { the_trace->end(); });
  // Only a launcher that keeps going ends a fence without a rank that has departed.
  if (have_all_come || job.launcher.keeps_going()) leave_together(job);
  job.watch->stop();
  job.launcher.leave();
}

}  // namespace

void join_job(Callers callers) {
  const std::lock_guard lock{membership_mutex};
  if (memberships == 0) {
    if (the_launcher != nullptr) fail(Errc::unsupported, "this process has already left its job");
    start_runtime();
  }
  if (callers == Callers::concurrent) {
    runtime().contexts.allow_threads();
    runtime().watch->witness().allow_concurrent_calls();
    runtime().contexts.engine().allow_user_code();
  }
  set_idle(false);
  ++memberships;
}

void leave_job() {
  const std::lock_guard lock{membership_mutex};
  if (memberships == 1) stop_runtime();
  if (memberships == 2 && has_unused_membership) set_idle(true);
  --memberships;
}

void set_membership_unused(bool is_unused) {
  const std::lock_guard lock{membership_mutex};
  has_unused_membership = is_unused;
  if (is_unused && memberships == 1) set_idle(true);
}

bool is_in_job() { return memberships.load(std::memory_order_acquire) > 0; }

bool has_verdict() { return is_in_job() && runtime().watch->witness().has_verdict(); }

void abort_job(int status) {
  const bool has_left = the_runtime != nullptr && runtime().alone && !is_in_job();
  if (the_launcher != nullptr && !has_left) the_launcher->abort(status);
  abort_process(status);
}

Communicator& world() { return *runtime().world; }
Communicator& self_communicator() { return *runtime().alone; }
Process own_process() { return runtime().self; }
Group lost_among(const Group& group) {
  std::vector<Process> lost;
  for (const Loss& loss : list_losses()) lost.push_back(loss.process);
  return Group{std::move(lost)}.intersected_with(group);
}
int node_of(Process process) { return runtime().launcher.host_of(process); }
int program_number() { return runtime().launcher.program_number(); }

void poll() {
  Journal::own().polls.add(1);
  runtime().watch->witness().raise_any_verdict();
  Contexts& contexts = runtime().contexts;
  for (const std::unique_ptr<Context>& context : contexts.each()) {
    context->attendance().count_visit();
  }
  const Polled found = contexts.poll(Runner::caller);
  // The thread that is busy may have lost its core to this one.
  if (found == Polled::busy || (found == Polled::nothing && contexts.patience().crowded)) {
    ::sched_yield();
  }
}

void wait_until(Condition done) { runtime().contexts.first().wait_until(done); }

void wake_waiters() { runtime().contexts.first().wake_other_threads(); }

}  // namespace weft::impl
