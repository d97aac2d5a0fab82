// Starting and ending MPI, and what a program can ask about its surroundings.
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#include "base/host.hpp"
#include "base/version.hpp"
#include "comm/job.hpp"
#include "comm/memory_pool.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/info.hpp"
#include "mpi/operator.hpp"
#include "mpi/send_buffer.hpp"
#include "runtime/membership.hpp"

namespace weft::detail {
/// Tells which ABI's bindings have started. Unlike the variables below, all ABIs share it.
inline constinit std::atomic<const void*> bindings_in_use{nullptr};
}  // namespace weft::detail

namespace weft::mpi {
namespace {

constinit std::mutex models_mutex;
/// The process that has joined the job and not left it, which a forked child is not.
pid_t member = 0;

/// A communicator has room for the state of one ABI's bindings.
void claim_process() {
  const void* owner = nullptr;
  if (!detail::bindings_in_use.compare_exchange_strong(owner, &phase) && owner != &phase) {
    fail(MPI_ERR_OTHER, "this process already uses MPI through a library of another ABI");
  }
}

void leave_job() {
  member = 0;
  impl::set_membership_unused(false);
  impl::leave_job();
}

void leave_at_exit(int /*status*/, void* /*unused*/) {
  if (is_running() || member != ::getpid()) return;
  guard<When::any_time>("MPI_Session_finalize", leave_job);
}

void stay_until_exit() {
  SendBuffer::of_process().flush();
  impl::set_membership_unused(true);
  // Each time, so that it runs before the handler that stops any engine started meanwhile.
  if (::on_exit(leave_at_exit, nullptr) != 0) throw std::bad_alloc{};
}

int thread_level = MPI_THREAD_SINGLE;
std::thread::id main_thread;

/// What is known of this process without a job.
Info::Entries environment() {
  const utsname system = impl::this_system();
  Info::Entries entries{{"command", program_invocation_name},
                        {"host", system.nodename},
                        {"arch", system.machine},
                        {"mpi_memory_alloc_kinds", memory_kinds}};
  if (std::array<char, MPI_MAX_INFO_VAL> path{}; ::getcwd(path.data(), path.size()) != nullptr) {
    entries.emplace_back("wdir", path.data());
  }
  return entries;
}

void initialize(int level) {
  if (phase == Phase::running) fail(MPI_ERR_OTHER, "MPI has been initialised already");
  if (phase == Phase::finalized) fail_not_running();
  const char* const level_name = name_of_thread_level(level);
  open_model(Model::world, level);
  thread_level = level;
  main_thread = std::this_thread::get_id();
  Comm::adopt(impl::world().shared_from_this(), MPI_COMM_WORLD).rename("MPI_COMM_WORLD");
  Comm::adopt(impl::self_communicator().shared_from_this(), MPI_COMM_SELF).rename("MPI_COMM_SELF");
  const auto info = std::make_shared<Info>(environment());
  info->set("maxprocs", std::to_string(impl::world().size()));
  info->set("thread_level", level_name);
  Info::table.predefine(MPI_INFO_ENV, info);
  phase = Phase::running;
}

void finalize() {
  if (phase != Phase::running) fail_not_running();
  const std::array predefined{MPI_COMM_SELF, MPI_COMM_WORLD};
  // Libraries clean up in these callbacks, so all of MPI still works there.
  for (const MPI_Comm handle : predefined) Comm::table.at(handle, "comm").attributes.clear(handle);
  close_model(Model::world);
  phase = Phase::finalized;
  for (const MPI_Comm handle : predefined) Comm::table.remove(handle, "comm");
}

double seconds(int (*read)(clockid_t, timespec*)) {
  timespec time{};
  read(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

const char* name_of_thread_level(int level) {
  switch (level) {
    case MPI_THREAD_SINGLE:
      return "MPI_THREAD_SINGLE";
    case MPI_THREAD_FUNNELED:
      return "MPI_THREAD_FUNNELED";
    case MPI_THREAD_SERIALIZED:
      return "MPI_THREAD_SERIALIZED";
    case MPI_THREAD_MULTIPLE:
      return "MPI_THREAD_MULTIPLE";
    default:
      fail(MPI_ERR_ARG, "required is {}, which is no thread level", level);
  }
}

void open_model(Model model, int level) {
  claim_process();
  const std::lock_guard lock{models_mutex};
  impl::join_job(
      level == MPI_THREAD_MULTIPLE ? impl::Callers::concurrent : impl::Callers::one_at_a_time,
      model == Model::world ? impl::Joining::now : impl::Joining::when_needed);
  if (member != 0) {
    impl::set_membership_unused(false);
    impl::leave_job();  // joining again has only raised the thread level
  } else {
    member = ::getpid();
    if (Group::table.find(MPI_GROUP_EMPTY) == nullptr)
      Group::table.predefine(MPI_GROUP_EMPTY, std::make_shared<Group>());
  }
  ++open_models;
}

void close_model(Model model) {
  const std::lock_guard lock{models_mutex};
  if (open_models == 1 && model == Model::world) leave_job();
  if (open_models == 1 && model == Model::session) stay_until_exit();
  --open_models;
}

/// The ABI's library calls this as it loads, so that a look-up never has to ask whether the
/// predefined objects exist.
extern "C" WEFT_EXPORT void WEFT_MPI_PRIVATE(load)() {
  predefine_datatypes();
  predefine_operators();
}

WEFT_MPI_ANY_TIME(MPI_Init, int*, char***) { initialize(MPI_THREAD_SINGLE); }

WEFT_MPI_ANY_TIME(MPI_Init_thread, int*, char***, int required, int& provided) {
  initialize(required);
  provided = required;
}

WEFT_MPI_PLAIN(int, MPI_Finalize, void) { return guard("MPI_Finalize", finalize); }

WEFT_MPI_ANY_TIME(MPI_Initialized, int& flag) { flag = phase != Phase::before_init; }

WEFT_MPI_ANY_TIME(MPI_Finalized, int& flag) { flag = phase == Phase::finalized; }

WEFT_MPI(MPI_Query_thread, int& provided) { provided = thread_level; }

WEFT_MPI(MPI_Is_thread_main, int& flag) { flag = std::this_thread::get_id() == main_thread; }

/// It ends the whole job, whatever the communicator. It skips the call history, which may allocate.
WEFT_MPI_PLAIN(int, MPI_Abort, MPI_Comm, int errorcode) { impl::abort_job(errorcode); }

WEFT_MPI_ANY_TIME(MPI_Get_version, int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
}

WEFT_MPI_ANY_TIME(MPI_Get_library_version, char* version, int& length) {
  length = write_text(fmt::format(abi::version_format, impl::version), version,
                      MPI_MAX_LIBRARY_VERSION_STRING, "version");
}

WEFT_MPI_ANY_TIME(MPI_Get_processor_name, char* name, int& length) {
  length = write_text(impl::host_name(), name, MPI_MAX_PROCESSOR_NAME, "name");
}

WEFT_MPI_ANY_TIME(MPI_Info_create_env, int, char**, MPI_Info& info) {
  info = create_info(environment());
}

WEFT_MPI_PLAIN(double, MPI_Wtime, void) { return seconds(::clock_gettime); }

WEFT_MPI_PLAIN(double, MPI_Wtick, void) { return seconds(::clock_getres); }

/// It exists for profiling tools to replace.
WEFT_MPI_PLAIN(int, MPI_Pcontrol, int, ...) { return MPI_SUCCESS; }

WEFT_MPI(MPI_Alloc_mem, MPI_Aint size, const Info* info, void* baseptr) {
  const std::size_t bytes = not_negative(size, "size", MPI_ERR_ARG);
  void*& base = *static_cast<void**>(not_null(baseptr, "baseptr"));
  base = impl::pool_allocate(bytes, wanted_alignment(info));
}

WEFT_MPI(MPI_Free_mem, void* base) {
  if (base != nullptr && !impl::pool_release(base)) {
    fail(MPI_ERR_BASE, "base {} is not from MPI_Alloc_mem, or has been freed", base);
  }
}

}  // namespace weft::mpi
