#include "io/io_thread.hpp"

#include "base/own_thread.hpp"
#include "comm/collective_logging.hpp"
#include "comm/job_state.hpp"
#include "trace/counters.hpp"

namespace weft::impl::io {
namespace {

constexpr std::chrono::milliseconds idle_life{200};

}  // namespace

IoThread::~IoThread() {
  {
    const std::lock_guard lock{mutex_};
    is_ending_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void IoThread::submit(std::function<void()> job) {
  job_state().contexts.allow_threads();
  const std::lock_guard lock{mutex_};
  if (!is_running_) {
    if (thread_.joinable()) thread_.join();
    const auto work = [this, &history = CallHistory::take()] {
      history.adopt();
      run();
    };
    thread_ = start_own_thread("for file I/O", work, "weft-io");
    is_running_ = true;
  }
  queue_.push_back({current_call(), std::move(job)});
  if (open_jobs_++ == 0) job_state().monitor.count_io_threads(1);
  changed_.notify_one();
}

void IoThread::run() {
  static_cast<void>(job_state().contexts.engine().cores().place_this_thread(0));
  CallHistory::own().is_io_thread.set(true);
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait_for(lock, idle_life, [&] { return !queue_.empty() || is_ending_; });
    if (queue_.empty()) break;
    Job job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    perform(std::move(job));
    lock.lock();
    if (--open_jobs_ != 0) continue;
    job_state().monitor.count_io_threads(-1);
    job_state().contexts.doorbell().ring_in_order();
  }
  CallHistory::own().is_io_thread.set(false);
  is_running_ = false;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): what the job holds ends here
void IoThread::perform(Job job) {
  const bool is_mpi = std::string_view{job.call.name}.starts_with("MPI");
  const InCall in_call{is_mpi ? Activity::mpi_call : Activity::cxx_call, job.call};
  const CountedTime working{Total::io_thread_time};
  job.work();
}

}  // namespace weft::impl::io
