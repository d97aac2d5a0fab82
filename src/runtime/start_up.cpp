#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/file_offer.hpp"
#include "base/float_modes.hpp"
#include "base/integers.hpp"
#include "base/log.hpp"
#include "base/own_thread.hpp"
#include "base/running_time.hpp"
#include "base/settings.hpp"
#include "base/version.hpp"
#include "comm/calls/collective_entry.hpp"
#include "comm/collective_logging.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/dynamic/spawn.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "data/copier.hpp"
#include "plan/select/job_policy.hpp"
#include "process/configuration_check.hpp"
#include "process/cpu_quota.hpp"
#include "runtime/heap_hooks.hpp"
#include "runtime/job_records.hpp"
#include "runtime/network.hpp"
#include "runtime/stages.hpp"
#include "transport/jittery_transport.hpp"
#include "transport/mixed_transport.hpp"
#include "transport/shm/shm_transport.hpp"
#include "watchdog/watchdog.hpp"
#include "zero_copy/transfers.hpp"

namespace weft::impl {
namespace {

/// Before the launcher's library could start any.
bool had_one_thread = false;

CpuSet look_up_cores(Launcher& launcher, const Group& ranks) {
  CpuSet all;
  for (const Process process : ranks.members()) {
    all |= CpuSet{launcher.lookup(process, "cores")};
  }
  return all;
}

void require_usable(const std::vector<int>& cpus) {
  const long count = ::sysconf(_SC_NPROCESSORS_CONF);
  for (const int cpu : cpus) {
    if (cpu < count) continue;
    fail(Errc::setting, "WEFT_ENGINE_CORES names CPU {}, but this host has only 0 to {}", cpu,
         count - 1);
  }
}

/// Called before a fence. Ranks that are only treated as being on different nodes share processors
/// but no memory, so they tell each other through the launcher.
void publish_cores(Launcher& launcher) {
  if (settings().nodes.empty()) return;
  const std::string bits = cpus_of(0).to_string();
  launcher.publish("cores", bits.substr(std::min(bits.find('1'), bits.size() - 1)));
}

Engine::Mode engine_mode() {
  if (settings().executor == Settings::Executor::threads) return Engine::Mode::exclusive;
  return settings().executor == Settings::Executor::inline_ ? Engine::Mode::on_request
                                                            : Engine::Mode::background;
}

bool needs_network(const Launcher& launcher) {
  return launcher.nodes().count_hosts() > 1 || settings().is_all_network() ||
         settings().executor == Settings::Executor::triggered;
}

/// Null unless this job was spawned on one node, and may use the file of its parent's node.
const Parentage* shared_parentage(const Launcher& launcher) {
  const std::optional<Parentage>& parentage = launcher.parentage();
  const bool shares = parentage && !parentage->ticket.empty() && !needs_network(launcher);
  return shares ? &*parentage : nullptr;
}

/// Start-up's first fence. It enters the job in the process table.
void check_all_ranks(Launcher& launcher) {
  publish_cores(launcher);
  if (needs_network(launcher)) publish_host(launcher);
  watchdog::publish_job_name(launcher);
  const std::vector<SharedValue> selection{
      {"WEFT_TRACE", "WEFT_TRACE", watchdog::is_trace_wanted() ? "set" : "unset"},
      {"WEFT_PROFILE", "WEFT_PROFILE", watchdog::is_profile_wanted() ? "set" : "unset"},
      {"WEFT_ALGORITHM", "WEFT_ALGORITHM", spell_forced(job_policy())},
      {"WEFT_TUNING", "the checksum of what WEFT_TUNING says", tuning_digest(job_policy())}};
  publish_configuration(launcher, selection);
  launcher.fence();
  JobInfo job = JobInfo::of(launcher, check_configuration(launcher, selection));
  if (const Parentage* const parentage = shared_parentage(launcher)) {
    job.node_of = [node = parentage->node](Rank /*rank*/) { return node; };
  }
  processes().add(std::move(job));
}

SharedFile make_or_inherit_file(Launcher& launcher) {
  const Parentage* const parentage = shared_parentage(launcher);
  if (parentage == nullptr) return SharedFile::create();
  SharedFile file{take_offered_file(parentage->ticket, "the parent's shared memory")};
  launcher.publish("arena", std::to_string(Node::reserve_arena(file)));
  return file;
}

// Ranks that take the file through /proc do not ask for it, and show only in the node's table.
void hand_out(FileOffer& offer, const Node& node) {
  RunningTime waiting;
  for (int served = 1; served < node.members().size() && !node.have_all_joined();) {
    if (offer.serve(std::chrono::milliseconds{10})) ++served;
    if (waiting.elapsed() < settings().join_timeout) continue;
    fail(Errc::system,
         "a rank of this node has not taken its shared memory in {} s, so it has "
         "probably failed to start",
         settings().join_timeout.count());
  }
}

/// A node's first process gets its file, and hands it to the others.
JobState& join_node(Launcher& launcher) {
  // The `FileOffer` outlives a failure here, or the node's other ranks would fail first and hide
  // the cause.
  static auto& offer = *new std::optional<FileOffer>;
  const Group members = launcher.on_own_node();
  const Process leader = members[Rank{0}];
  std::optional<SharedFile> file;
  if (launcher.self() == leader) file = make_or_inherit_file(launcher);
  if (file && members.size() > 1) {
    launcher.publish("memory", offer.emplace(file->descriptor()).ticket());
  }
  check_all_ranks(launcher);
  if (!file) {
    file.emplace(take_offered_file(launcher.lookup(leader, "memory"), "the node's shared memory"));
  }
  const FileOffset arena =
      shared_parentage(launcher) != nullptr ? std::stoull(launcher.lookup(leader, "arena")) : 0;
  JobState& job = *new JobState{launcher,
                                std::move(*file),
                                arena,
                                members,
                                {.mode = engine_mode(), .threads = settings().engine_threads}};
  if (offer) hand_out(*offer, job.node);
  offer.reset();
  return job;
}

std::unique_ptr<Transport> open_transport(Node& node, int context) {
  if (settings().is_all_network()) return the_network->open_transport();
  auto local = std::make_unique<ShmTransport>(
      node, context, settings().single_copy != Settings::SingleCopy::never);
  if (the_network == nullptr) return local;
  using enum MixedTransport::Neighbours;
  return std::make_unique<MixedTransport>([&node](Process peer) { return node.contains(peer); },
                                          std::move(local), the_network->open_transport(),
                                          node.members().size() > 1 ? some : none);
}

std::unique_ptr<Transport> with_any_jitter(std::unique_ptr<Transport> transport, Process self) {
  if (settings().jitter == 0) return transport;
  return std::make_unique<JitteryTransport>(std::move(transport),
                                            scramble(settings().jitter) + self);
}

/// A setting's values are `auto` and then the choice's ways.
void configure(TimedChoice& choice, auto setting) {
  if (const auto value = static_cast<std::size_t>(setting); value != 0) choice.pinned = value - 1;
  choice.is_counted = settings().log == Settings::Log::info;
}

void add_context_on(JobState& job, std::unique_ptr<Transport> transport, bool shares_memory) {
  const auto index = static_cast<int>(job.contexts.each().size());
  const Site site{job.self,
                  &job.node,
                  shares_memory,
                  job.launcher.keeps_going(),
                  &job.contexts.engine().thread_pool(),
                  index};
  const PointToPoint::Options options{settings().credit,
                                      settings().single_copy == Settings::SingleCopy::always};
  const Resources budget{.credits = static_cast<std::size_t>(settings().queue_credits),
                         .staging_bytes = settings().staging,
                         .registrations = static_cast<std::size_t>(settings().registrations)};
  Context& context = job.contexts.add(std::move(transport), site, options,
                                      job.has_network ? the_network->open_card() : nullptr);
  job.collective_resources[index] = std::make_unique<CollectiveResources>(context, budget);
}

void add_context(JobState& job) {
  const auto index = static_cast<int>(job.contexts.each().size());
  add_context_on(job, with_any_jitter(open_transport(job.node, index), job.self),
                 !settings().is_all_network());
}

void open_contexts(JobState& job) {
  configure(copy_loops, settings().copy);
  configure(rendezvous_schemes, settings().rendezvous);
  job.add_context = add_context;
  const SignalsBlocked blocked;  // for any threads that a provider starts
  const int count = job.has_network ? the_network->contexts() : std::max(settings().contexts, 1);
  for (int index = 0; index < count; ++index) add_context(job);
  job.contexts.wait_policy().before_sleep = std::chrono::microseconds{settings().spin_microseconds};
  job.contexts.wait_policy().polls_before_yield = settings().polls;
}

/// After this the ranks can send to each other.
JobState& connect_ranks(Launcher& launcher) {
  launcher.locate();
  prepare_records(launcher);
  JobState& job = join_node(launcher);
  const std::optional<Parentage>& parentage = launcher.parentage();
  job.name = watchdog::look_up_job_name(launcher);
  job.family = parentage ? parentage->family : job.name;
  job.has_network = needs_network(launcher);
  if (job.has_network) {
    the_network = open_network(launcher, job.contexts.doorbell()).release();
    job_has_cards = the_network->has_cards();
  }
  open_contexts(job);
  job.has_shared_heap = !settings().is_all_network() && attach_shared_heap(job.node);
  job.watchdog = std::make_unique<watchdog::Watchdog>(
      job.contexts, job.monitor, launcher,
      job.has_network ? the_network->joined().device().address : "");
  if (!job.has_network) return job;
  job.contexts.sleep_on(the_network->watch());
  launcher.fence();  // for the addresses
  return job;
}

// A rank that fails here aborts the job when it exits, since not every launcher would end the ranks
// that wait for it. An absent rank needs no abort, because all others fail at the same fence.
JobState& connect_ranks_or_doom_job(Launcher& launcher) try {
  return connect_ranks(launcher);
} catch (const std::exception& error) {
  const auto at_exit = [](int status, void*) { abort_job(status % 256 != 0 ? status : 1); };
  if (launcher.size() > 1 && code_of(error, Errc::system) != Errc::lost) on_exit(at_exit, nullptr);
  throw;
}

void make_world(JobState& job) {
  if (job.has_network) the_network->joined().begin_start_up();
  const AllocationTag genesis{
      .parent_id = CommunicatorId{0}, .traffic = Traffic::setup, .number = ~0U};
  job.world = allocate_communicator(genesis, Group::range(Process{0}, job.launcher.size()));
  job.alone = allocate_communicator(genesis, Group::range(job.self, 1));
  if (job.has_network) the_network->joined().end_start_up();
  name_communicator(*job.world, "the world");
  name_communicator(*job.alone, "this rank alone");
}

/// Fits the wait policy and the engine to the cores of this host. All ranks must have started.
void settle_on_host(JobState& job) {
  require_usable(settings().engine_cores);
  const Group ranks = job.launcher.on_host_of(job.self);
  const CpuSet own = cpus_of(0);
  const CpuSet taken =
      settings().nodes.empty() ? job.node.cpus() : look_up_cores(job.launcher, ranks);
  const auto threads = static_cast<std::size_t>(settings().engine_threads);
  // A caller that waits for its engine thread has to let it run.
  job.contexts.wait_policy().oversubscribed =
      std::cmp_less(taken.count(), ranks.size()) || job.contexts.engine().is_exclusive();
  // Under a quota, polling spends the time that the awaited rank needs.
  if (!settings().is_spin_fixed && cpu_quota().value_or(ranks.size()) < ranks.size()) {
    job.contexts.wait_policy().before_sleep = std::chrono::microseconds{10};
  }
  // The parent of a job of one is no launcher, and a user who bound that job meant it.
  job.contexts.engine().place_on(
      {.own = own,
       .taken = taken,
       .given = job.launcher.size() > 1 ? cpus_of(::getppid()) : own,
       .named = settings().engine_cores,
       .threads_on_host = threads * ranks.size(),
       .threads_before = threads * ranks.rank_of(job.self).value_or(Rank{})});
}

std::string describe_transport() {
  if (the_network == nullptr) return "shm";
  return (settings().is_all_network() ? "" : "shm and ") + the_network->describe();
}

const char* describe_executor() {
  if (job_has_cards) return "triggered and threads";
  if (settings().executor == Settings::Executor::inline_) return "inline";
  return settings().executor == Settings::Executor::threads ? "threads" : "inline and threads";
}

void greet(const JobState& job) {
  for (const std::string& warning : settings().warnings()) log_line("{}", warning);
  if (settings().log == Settings::Log::info) {
    const int nodes = job.launcher.nodes().count_hosts();
    log_line("version {}, {} ranks, {} node{}, transport {}, executor {}{}", version,
             job.launcher.size(), nodes, nodes == 1 ? "" : "s", describe_transport(),
             describe_executor(), job.has_shared_heap ? ", shared heap" : "");
  }
}

}  // namespace

void find_launcher(const StorePlace* given) {
  const FloatModesScope modes{FloatModes::standard};  // all ranks must read a tuning file alike
  reserve_standard_streams();
  job_policy();  // a bad setting stops start-up before anyone waits for this rank
  had_one_thread = watchdog::list_threads().size() == 1;
  the_launcher = (given != nullptr ? join_store(*given) : reach_launcher()).release();
}

// An unjoined process has a private file, so no buffer is described by an offset in the node's.
void start_unjoined() {
  Launcher& launcher = *the_launcher;
  processes().add(JobInfo::of(launcher, 0));
  JobState& job = *new JobState{launcher,
                                SharedFile::create(),
                                0,
                                Group::range(launcher.self(), 1),
                                {.mode = Engine::Mode::on_request}};
  add_context_on(job, std::make_unique<ShmTransport>(job.node, 0, false), false);
  the_job_state = &job;
}

void allow_concurrent_calls(JobState& job) {
  job.contexts.allow_threads();
  job.is_threaded = true;
  job.monitor.allow_concurrent_calls();
  job.contexts.engine().allow_user_code();
}

void start_up() {
  const FloatModesScope modes{FloatModes::standard};
  JobState* const unjoined = the_job_state;
  if (unjoined != nullptr) had_one_thread = watchdog::list_threads().size() == 1;
  JobState& job = connect_ranks_or_doom_job(*the_launcher);
  job.unjoined = unjoined;
  if (unjoined != nullptr && unjoined->is_threaded) allow_concurrent_calls(job);
  the_job_state = &job;  // only now, since other threads may be using the earlier state
  lending::serve_third_parties();
  make_world(job);
  settle_on_host(job);
  // Otherwise a thread that has appeared meanwhile may be the program's.
  if (had_one_thread) job.monitor.take_other_threads_as_own();
  attach_records();
  job.watchdog->start();
  if (job.launcher.keeps_going()) {
    job.launcher.publish(started_key, "");
    job.launcher.barrier_while(job.contexts.doorbell(), wait_until);
  }
  if (job.self == 0) greet(job);
  begin_records();
  if (const auto& parentage = job.launcher.parentage())
    job.parent = meet_parents(*job.world, *parentage);
}

}  // namespace weft::impl
