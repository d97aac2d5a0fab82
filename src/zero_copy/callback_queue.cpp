#include "zero_copy/callback_queue.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "comm/job.hpp"
#include "comm/job_state.hpp"

namespace weft::impl::lending {

struct CallbackQueue::Line {
  explicit Line(const char* name) : owner{name} {}

  /// Needs `running` held.
  bool run_next() noexcept {
    WEFT_ASSERT(!ContextLock::is_any_held_here());
    const QueuedCallback callback = take();
    if (!callback) return false;
    const std::thread::id before = runner.exchange(std::this_thread::get_id());
    try {
      callback();
    } catch (...) {
      abort_because(fmt::format("rank {}: a callback of weft::{} threw, so the job is aborted: {}",
                                own_process(), owner, current_cause()));
    }
    runner = before;
    return true;
  }

  [[nodiscard]] bool is_running_here() const { return runner == std::this_thread::get_id(); }

  /// Counts off `spent` turns, and says whether a callback is due that no later turn will run.
  bool spend(std::size_t spent) {
    const std::lock_guard lock{queueing};
    turns -= spent;
    return due.size() > turns;
  }

  QueuedCallback take() {
    const std::lock_guard lock{queueing};
    return due.empty() ? QueuedCallback{} : due.pop();
  }

  const char* owner;
  /// Recursive, since a callback may withdraw its own exposure.
  std::recursive_mutex running;
  std::atomic<std::thread::id> runner;
  std::mutex queueing;
  Queue<QueuedCallback> due;
  /// The turns that have yet to come. A callback without a turn is run by the current turn.
  std::size_t turns = 0;
};

class CallbackQueue::Turn final : public Callback {
 public:
  Turn(CallbackPlace place, std::shared_ptr<Line> line) : Callback{place}, line_{std::move(line)} {}

  void run() noexcept override {
    const std::lock_guard lock{line_->running};
    // A callback that calls `progress` must not have the next one run inside it.
    for (bool is_due = line_->spend(1); is_due && !line_->is_running_here();
         is_due = line_->spend(0)) {
      line_->run_next();
    }
  }

 private:
  std::shared_ptr<Line> line_;
};

CallbackQueue::CallbackQueue(CallbackPlace place, const char* owner)
    : place_{place}, line_{std::make_shared<Line>(owner)} {
  // The engine's callbacks may call the library beside the program.
  if (place == CallbackPlace::engine) job_state().contexts.allow_threads();
}

void CallbackQueue::add(QueuedCallback callback) {
  {
    const std::lock_guard lock{line_->queueing};
    line_->due.push(std::move(callback));
    if (line_->turns >= line_->due.size()) return;
    ++line_->turns;
  }
  job_state().contexts.callbacks().adopt(std::make_unique<Turn>(place_, line_), true).on_complete();
}

void CallbackQueue::help() {
  if (const std::unique_lock lock{line_->running, std::try_to_lock}) {
    while (line_->run_next()) continue;
  }
}

void CallbackQueue::finish() {
  const std::shared_ptr<Line> line = line_;  // a callback may destroy this object
  const std::lock_guard lock{line->running};
  while (line->run_next()) continue;
}

bool CallbackQueue::is_running_here() const { return line_->is_running_here(); }

}  // namespace weft::impl::lending
