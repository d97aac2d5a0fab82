#include "core/lending/errands.hpp"

#include <atomic>
#include <mutex>
#include <thread>

#include "base/log.hpp"
#include "boot/abort.hpp"
#include "core/job.hpp"
#include "core/runtime.hpp"

namespace weft::impl::lending {

struct Errands::Line {
  explicit Line(const char* name) : owner{name} {}

  /// Needs `running` held.
  bool run_next() noexcept {
    WEFT_ASSERT(!ContextLock::is_any_held_here());
    const Errand errand = take();
    if (!errand) return false;
    const std::thread::id before = runner.exchange(std::this_thread::get_id());
    try {
      errand();
    } catch (const std::exception& error) {
      give_up(error.what());
    } catch (...) {
      give_up("an exception of an unknown type");
    }
    runner = before;
    return true;
  }

  [[nodiscard]] bool is_running_here() const { return runner == std::this_thread::get_id(); }

  /// Says whether an errand is then due that no turn will come for.
  bool spend(std::size_t spent) {
    const std::lock_guard lock{queueing};
    turns -= spent;
    return due.size() > turns;
  }

  Errand take() {
    const std::lock_guard lock{queueing};
    return due.empty() ? Errand{} : due.pop();
  }

  [[noreturn]] void give_up(const char* cause) const {
    start_abort_deadline(1);
    log_line("rank {}: a callback of weft::{} threw, so the job is aborted: {}", own_process(),
             owner, cause);
    abort_job(1);
  }

  const char* owner;
  /// Recursive, since a callback may withdraw its own exposure.
  std::recursive_mutex running;
  std::atomic<std::thread::id> runner;
  std::mutex queueing;
  Queue<Errand> due;
  /// Those that have yet to come. An errand without one is run by the turn that is running.
  std::size_t turns = 0;
};

class Errands::Turn final : public Callback {
 public:
  Turn(CallbackPlace place, std::shared_ptr<Line> line) : Callback{place}, line_{std::move(line)} {}

  void run() noexcept override {
    const std::lock_guard lock{line_->running};
    // An errand that calls `progress` must not have the next one run inside it.
    for (bool is_due = line_->spend(1); is_due && !line_->is_running_here();
         is_due = line_->spend(0)) {
      line_->run_next();
    }
  }

 private:
  std::shared_ptr<Line> line_;
};

Errands::Errands(CallbackPlace place, const char* owner)
    : place_{place}, line_{std::make_shared<Line>(owner)} {
  // The engine's callbacks may call the library beside the program.
  if (place == CallbackPlace::engine) runtime().contexts.allow_threads();
}

void Errands::add(Errand errand) {
  {
    const std::lock_guard lock{line_->queueing};
    line_->due.push(std::move(errand));
    if (line_->turns >= line_->due.size()) return;
    ++line_->turns;
  }
  runtime().contexts.callbacks().adopt(std::make_unique<Turn>(place_, line_), true).on_complete();
}

void Errands::help() {
  if (const std::unique_lock lock{line_->running, std::try_to_lock}) {
    while (line_->run_next()) continue;
  }
}

void Errands::finish() {
  const std::shared_ptr<Line> line = line_;  // an errand may destroy this object
  const std::lock_guard lock{line->running};
  while (line->run_next()) continue;
}

bool Errands::is_running_here() const { return line_->is_running_here(); }

}  // namespace weft::impl::lending
