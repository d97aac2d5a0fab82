#include "core/job.hpp"

#include <sched.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
#include "base/version.hpp"
#include "core/agreement.hpp"
#include "core/collectives.hpp"
#include "core/network.hpp"
#include "core/runtime.hpp"
#include "plan/job_policy.hpp"

namespace weft::impl {
namespace {

std::mutex membership_mutex;
std::atomic<int> members = 0;
// Set before the runtime, so that a failure in making that can still end the other ranks.
Launcher* the_launcher = nullptr;

void greet(const Runtime& job) {
  for (const std::string& warning : settings().warnings()) log_line("{}", warning);
  if (settings().log == Settings::Log::info) {
    const int nodes = job.count_nodes();
    log_line("version {}, {} ranks, {} node{}, transport {}, executor inline", version,
             job.launcher.size(), nodes, nodes == 1 ? "" : "s", job.describe_transport());
  }
}

/// The others wait for a rank that cannot start, and not every launcher ends them when it exits.
Runtime* make_runtime(Launcher& launcher) {
  try {
    return new Runtime{launcher};
  } catch (...) {
    const auto at_exit = [](int status, void*) { abort_job(status % 256 != 0 ? status : 1); };
    if (launcher.size() > 1) on_exit(at_exit, nullptr);
    throw;
  }
}

void start_runtime() {
  job_policy();  // a bad setting stops start-up before anyone waits for this rank
  the_launcher = join_launcher().release();
  the_runtime = make_runtime(*the_launcher);
  Runtime& job = runtime();
  if (job.network) job.network->fabric().begin_start_up();
  // Agreeing on the world also keeps the node's first process alive until all have its file.
  const Lineage genesis{.parent_id = CommunicatorId{0}, .traffic = Traffic::setup, .number = ~0U};
  job.world = establish(genesis, Group::range(Process{0}, job.launcher.size()));
  job.alone = establish(genesis, Group::range(job.self, 1));
  if (job.network) job.network->fabric().end_start_up();
  job.context.patience().crowded = job.is_crowded();
  if (job.self == 0) greet(job);
}

void stop_runtime() {
  Runtime& job = runtime();
  // A rank gets here only after its receives, so this also sees abandoned sends to their end.
  run_collective(*job.world, {.kind = Collective::barrier});
  if (job.network) job.network->leave(job.context);
  job.launcher.leave();
}

}  // namespace

void join_job(Callers callers) {
  const std::lock_guard lock{membership_mutex};
  if (members == 0) {
    if (the_launcher != nullptr) fail(Errc::unsupported, "this process has already left its job");
    start_runtime();
  }
  if (callers == Callers::concurrent) runtime().context.lock().enable();
  ++members;
}

void leave_job() {
  const std::lock_guard lock{membership_mutex};
  if (members == 1) stop_runtime();
  --members;
}

bool is_in_job() { return members.load(std::memory_order_acquire) > 0; }

void abort_job(int status) {
  std::fflush(nullptr);
  const bool has_left = the_runtime != nullptr && runtime().alone && !is_in_job();
  if (the_launcher != nullptr && !has_left) the_launcher->abort(status);
  std::_Exit(status);
}

Communicator& world() { return *runtime().world; }
Communicator& self_communicator() { return *runtime().alone; }
Process own_process() { return runtime().self; }
int node_of(Process process) { return runtime().launcher.host_of(process); }
int program_number() { return runtime().launcher.program_number(); }

void poll() {
  Context& context = runtime().context;
  if (!context.poll() && context.patience().crowded) ::sched_yield();
}

void wait_until(Condition done) { runtime().context.wait_until(done); }

void wake_waiters() { runtime().context.wake_other_threads(); }

}  // namespace weft::impl
