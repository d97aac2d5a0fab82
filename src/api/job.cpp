#include <weft/job.hpp>

#include <atomic>
#include <cstdlib>
#include <exception>

#include "api/edge.hpp"
#include "base/log.hpp"
#include "process/abort.hpp"
#include "process/launcher.hpp"
#include "process/output.hpp"
#include "runtime/membership.hpp"

namespace weft {
namespace {

constexpr std::chrono::seconds time_for_handlers{2};

std::atomic<bool> is_aborting{false};

/// For both APIs, and not only as they start, since a rank may be ended before it gets there.
[[gnu::constructor]] void on_load() { impl::write_output_by_lines(); }

/// An exception in flight cannot be read, so only the program's handler can say what went wrong.
/// It is given the time to, but cannot call off the abort.
void abort_after_handlers() {
  if (is_aborting.exchange(true)) return;
  impl::log_line("rank {}: an exception is unwinding weft::Job, so the job is aborted",
                 impl::own_process());
  const auto at_exit = [](int status, void*) { Job::abort(status % 256 != 0 ? status : 1); };
  if (on_exit(at_exit, nullptr) != 0) Job::abort(1);
  detail::start_alarm(time_for_handlers, [] { Job::abort(1); }).detach();
}

void join(Threads threads, const impl::StorePlace* given) {
  if (is_aborting) impl::fail(Errc::communicator, "an earlier exception is aborting the job");
  impl::join_job(
      threads == Threads::concurrent ? impl::Callers::concurrent : impl::Callers::one_at_a_time,
      impl::Joining::now, given);
}

}  // namespace

Job::Job(Threads threads) : exceptions_{std::uncaught_exceptions()} {
  detail::as_call("Job", [&] { join(threads, nullptr); });
  take_communicators();
}

Job::Job(std::shared_ptr<Store> store, detail::RankArgument rank, int size, Threads threads)
    : exceptions_{std::uncaught_exceptions()} {
  detail::as_call("Job", [&] {
    if (!store) impl::fail(Errc::argument, "the store is null");
    if (rank < 0 || rank >= size) {
      impl::fail(Errc::rank, "rank {} is not among the {} ranks of the job", Rank{rank}, size);
    }
    const impl::StorePlace place{std::move(store), impl::Process{rank}, size};
    join(threads, &place);
  });
  take_communicators();
}

void Job::take_communicators() {
  world_ = detail::wrap(impl::world().shared_from_this());
  self_ = detail::wrap(impl::self_communicator().shared_from_this());
}

Job::~Job() {
  if (std::uncaught_exceptions() > exceptions_) {
    abort_after_handlers();
    return;
  }
  try {
    detail::as_call("~Job", impl::leave_job);
  } catch (const std::exception&) {
    impl::abort_for_error();
  }
}

std::vector<Rank> Job::lost() const { return world_.lost(); }

void Job::abort(int status) { impl::abort_job(status); }

}  // namespace weft
