#include "progress/engine_thread.hpp"

#include <sched.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/own_thread.hpp"
#include "base/running_time.hpp"
#include "progress/contexts.hpp"
#include "trace/counters.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

// How often a dozing thread looks for work that came with `Wake::lazily`. On a shared core each
// such tick interrupts the caller.
constexpr auto tick_on_shared_core = 1ms;
constexpr auto tick_on_own_core = 100us;
constexpr auto lingering = 10us;
constexpr int idle_ticks_before_leaving = 16;
// A caller that polls this often in a tick moves the work well enough, and is faster alone.
constexpr std::uint32_t frequent_polls = 16;

// Yielding a core to a thread that computes loses it for milliseconds, so the engine never yields.
// Every poll of a network is a system call, which such a thread would pay for.
WaitPolicy engine_wait_policy(Contexts& contexts, bool has_own_core) {
  const WaitPolicy& callers = contexts.wait_policy();
  const auto on_shared_core = contexts.watch() != nullptr ? 0us : 50us;
  return {.before_sleep = std::min<std::chrono::nanoseconds>(callers.before_sleep,
                                                             has_own_core ? 500us : on_shared_core),
          .oversubscribed = false,
          .sleeper = callers.sleeper,
          .polls_before_yield = std::numeric_limits<std::uint64_t>::max()};
}

/// Times the polls that move something while no caller is in the context, for the profile.
class BackgroundWork {
 public:
  explicit BackgroundWork(Context& context) : context_{context} {}

  void count_poll() {
    const Reading before = std::exchange(last_, read());
    if (last_.moves == before.moves || last_.callers_polls != before.callers_polls) return;
    if (!last_.has_waiter && !before.has_waiter)
      tally(Total::engine_time, last_.time - before.time);
  }

 private:
  struct Reading {
    Instant time;
    std::uint64_t moves;
    std::uint32_t callers_polls;
    bool has_waiter;
  };

  [[nodiscard]] Reading read() const {
    const ProgressState& state = context_.progress_state();
    return {instant_now(), context_.moves(), state.polls(), state.has_waiter()};
  }

  Context& context_;
  Reading last_ = read();
};

}  // namespace

EngineThread::EngineThread(Engine& engine, std::size_t index) : engine_{engine}, index_{index} {
  charges_.reserve(Contexts::most);
}

void EngineThread::start() {
  if (thread_.joinable()) return;
  is_stopping_ = has_ended_ = false;
  const auto work = [this] {
    run();
    has_ended_ = true;
  };
  try {
    thread_ =
        start_own_thread("for the engine", work, fmt::format("weft-engine-{}", index_).c_str());
  } catch (const Error& error) {
    fail(Errc::memory, "{}; WEFT_EXECUTOR=inline needs none", error.what());
  }
}

EngineThread::~EngineThread() {
  ask_to_stop();
  join();
}

void EngineThread::wake() {
  bell_.ring_in_order();
  engine_.contexts().doorbell().ring();
}

void EngineThread::ask_to_stop() {
  is_stopping_ = true;
  wake();
}

void EngineThread::join(std::optional<std::chrono::seconds> limit) {
  if (!thread_.joinable()) return;
  for (RunningTime time; limit && !has_ended_; std::this_thread::sleep_for(100us)) {
    if (time.elapsed() > *limit) return thread_.detach();
  }
  thread_.join();
}

void EngineThread::run() {
  has_own_core_ = engine_.cores().place_this_thread(index_);
  wait_policy_ = engine_wait_policy(engine_.contexts(), has_own_core_);
  while (!is_stopping_) {
    engine_.thread_pool().help();
    if (index_ == 0) run_callbacks();
    take_new_contexts();
    const auto needy = std::ranges::find_if(charges_, [&](Charge& one) { return is_needed(one); });
    if (needy != charges_.end()) {
      serve(*needy);
    } else {
      rest();
    }
  }
}

void EngineThread::take_new_contexts() {
  const auto contexts = engine_.contexts().each();
  const auto next = [&] { return index_ + charges_.size() * engine_.count_threads(); };
  while (next() < contexts.size()) charges_.push_back({contexts[next()].get()});
}

// A handler is often followed by the next within a round trip. So while the program only waits,
// this thread polls in its place for that long, and the core need not change hands twice for each.
void EngineThread::run_callbacks() {
  Callbacks& callbacks = engine_.contexts().callbacks();
  Context& home = engine_.contexts().first();
  while (callbacks.run(CallbackPlace::engine) != 0 && callbacks.take_expectation() &&
         home.progress_state().has_waiter() && engine_.contexts().wait_policy().spins() &&
         engine_.contexts().watch() == nullptr) {
    const auto end = std::chrono::steady_clock::now() + lingering;
    work_on(home, [&] { return has_other_work() || std::chrono::steady_clock::now() > end; });
  }
}

void EngineThread::work_on(Context& context, Condition done) try {
  std::optional<BackgroundWork> work;
  if (is_profiling()) work.emplace(context);
  context.work_until(Runner::engine, wait_policy_, [&] {
    if (work) work->count_poll();
    return done();
  });
} catch (...) {
  const auto entered = context.enter();
  context.halt(std::current_exception());
  context.progress_state().try_to_leave(false);
}

bool EngineThread::has_other_work() const {
  return is_stopping_ || engine_.thread_pool().needs_help() ||
         (index_ == 0 && engine_.contexts().callbacks().has_ready(CallbackPlace::engine));
}

bool EngineThread::is_needed(const Charge& charge) const {
  const ProgressState& progress_state = charge.context->progress_state();
  if (!progress_state.has_async_progress() || !charge.context->has_background_work()) return false;
  if (engine_.is_exclusive()) return true;
  return !progress_state.has_waiter() &&
         progress_state.polls() - charge.polls_seen < frequent_polls;
}

void EngineThread::serve(Charge& charge) {
  const Recorded recorded{Activity::engine, "serve"};
  set_prompt(true);
  charge.idle_ticks = 0;
  work_on(*charge.context, [&] { return has_other_work() || !is_needed(charge); });
}

void EngineThread::rest() {
  set_prompt(false);
  const Doorbell::Ticket ticket = bell_.arm();
  take_new_contexts();
  if (take_wake() || has_other_work()) return;
  bool is_dozing = false;
  for (Charge& charge : charges_) {
    count_tick(charge);
    is_dozing |= charge.context->progress_state().has_async_progress();
  }
  const std::chrono::nanoseconds tick = has_own_core_ ? tick_on_own_core : tick_on_shared_core;
  bell_.sleep(ticket, is_dozing ? tick : 1h);
  take_wake();
}

// Earlier polls say nothing about a caller that has just started something long.
bool EngineThread::take_wake() {
  bool is_woken = false;
  for (Charge& charge : charges_) {
    if (!charge.context->progress_state().take_wake()) continue;
    charge.polls_seen = charge.context->progress_state().polls();
    charge.idle_ticks = 0;
    is_woken = true;
  }
  return is_woken;
}

// A tick is idle if there is no work, or if one caller has been waiting for it all the time.
void EngineThread::count_tick(Charge& charge) const {
  Context& context = *charge.context;
  ProgressState& progress_state = context.progress_state();
  const std::uint32_t polls = progress_state.polls();
  const bool was_polled = std::exchange(charge.polls_seen, polls) != polls;
  const bool is_idle =
      !context.has_background_work() || (progress_state.has_waiter() && !was_polled);
  charge.idle_ticks = is_idle && progress_state.has_async_progress() ? charge.idle_ticks + 1 : 0;
  if (charge.idle_ticks < idle_ticks_before_leaving || !context.lock().try_lock()) return;
  const std::lock_guard entered{context.lock(), std::adopt_lock};
  if (!context.has_background_work()) {
    progress_state.try_to_leave(false);
  } else if (!engine_.is_exclusive()) {
    progress_state.try_to_leave(true);
  }
}

// A SCHED_BATCH thread does not take the core when it wakes. So the caller that wakes the engine
// gets to return, or to wait and do the work itself. A thread that is serving goes back to
// SCHED_OTHER, since a peer's packet has to be answered at once.
void EngineThread::set_prompt(bool is_prompt) {
  if (has_own_core_ || std::exchange(is_prompt_, is_prompt) == is_prompt) return;
  const int policy = ::sched_getscheduler(0);
  const sched_param none{};
  if (policy == SCHED_OTHER || policy == SCHED_BATCH) {
    ::sched_setscheduler(0, is_prompt ? SCHED_OTHER : SCHED_BATCH, &none);
  }
}

}  // namespace weft::impl
