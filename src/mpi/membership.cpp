#include "mpi/membership.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "comm/job.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/send_buffer.hpp"
#include "runtime/membership.hpp"

namespace weft::mpi {
namespace {

constinit std::mutex models_mutex;
/// The process that has joined the job and not left it, which a forked child is not.
pid_t member = 0;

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

void open_model(int thread_level) {
  const std::lock_guard lock{models_mutex};
  impl::join_job(thread_level == MPI_THREAD_MULTIPLE ? impl::Callers::concurrent
                                                     : impl::Callers::one_at_a_time);
  if (member != 0) {
    impl::set_membership_unused(false);
    impl::leave_job();  // joining again has only raised the thread level
  } else {
    member = ::getpid();
    predefine_empty_group();
  }
  ++open_models;
}

void close_model(Model model) {
  const std::lock_guard lock{models_mutex};
  if (open_models == 1 && model == Model::world) leave_job();
  if (open_models == 1 && model == Model::session) stay_until_exit();
  --open_models;
}

}  // namespace weft::mpi
