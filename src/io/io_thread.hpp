// Runs a file's nonblocking calls one after another, as blocking calls on a thread of their own. So
// slow storage holds up neither the program nor the engine.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "trace/call_history.hpp"

namespace weft::impl::io {

/// The thread starts with the first job, and ends when it has been idle for a while.
class IoThread {
 public:
  IoThread() = default;
  /// Waits for the jobs.
  ~IoThread();
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;

  /// Reports and traces show the job as the caller's current call. It must not throw. No context
  /// may be held.
  void submit(std::function<void()> job);
  /// Once it becomes true, the process's waiters are woken.
  [[nodiscard]] bool is_idle() const { return open_jobs_ == 0; }

 private:
  struct Job {
    CallSite call;
    std::function<void()> work;
  };

  void run();
  static void perform(Job job);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queue_;
  std::atomic<std::size_t> open_jobs_ = 0;
  bool is_running_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace weft::impl::io
