#include "engine/engine_thread.hpp"

#include <sched.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "base/own_thread.hpp"
#include "base/recorder.hpp"
#include "base/running_time.hpp"
#include "engine/contexts.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

// How often a dozing thread looks for casual work. On a shared core each look interrupts the
// caller.
constexpr auto tick_on_shared_core = 1ms;
constexpr auto tick_on_own_core = 100us;
constexpr int idle_ticks_before_leaving = 16;
// A caller that comes by this often in a tick moves the work well enough, and is faster alone.
constexpr std::uint32_t frequent_visits = 16;

// Yielding a core to a thread that computes loses it for milliseconds, so this never does. Every
// look at a network is a system call, which such a thread would pay for.
Patience engine_patience(const Patience& callers, bool has_own_core) {
  const auto on_shared_core = callers.sleeper != nullptr ? 0us : 50us;
  return {.before_sleep = std::min<std::chrono::nanoseconds>(callers.before_sleep,
                                                             has_own_core ? 500us : on_shared_core),
          .crowded = false,
          .sleeper = callers.sleeper,
          .polls_before_yield = std::numeric_limits<std::uint64_t>::max()};
}

}  // namespace

EngineThread::EngineThread(Engine& engine, int index, std::span<Context* const> contexts)
    : engine_{engine}, index_{index} {
  for (Context* const context : contexts) charges_.push_back({context});
}

void EngineThread::start() {
  if (thread_.joinable()) return;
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

bool EngineThread::attends(const Context& context) const {
  return std::ranges::any_of(charges_, [&](const Charge& one) { return one.context == &context; });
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
  patience_ = engine_patience(engine_.contexts().patience(), has_own_core_);
  while (!is_stopping_) {
    engine_.crew().help();
    if (index_ == 0) engine_.contexts().callbacks().run(CallbackPlace::engine);
    const auto needy = std::ranges::find_if(charges_, [&](Charge& one) { return is_needed(one); });
    if (needy != charges_.end()) {
      serve(*needy);
    } else {
      rest();
    }
  }
}

bool EngineThread::has_errand() const {
  return is_stopping_ || engine_.crew().needs_help() ||
         (index_ == 0 && engine_.contexts().callbacks().has_ready(CallbackPlace::engine));
}

bool EngineThread::is_needed(const Charge& charge) const {
  const Attendance& attendance = charge.context->attendance();
  if (!attendance.is_attended() || !charge.context->has_background_work()) return false;
  if (engine_.is_exclusive()) return true;
  return !attendance.has_waiter() && attendance.visits() - charge.visits_seen < frequent_visits;
}

void EngineThread::serve(Charge& charge) {
  const Recorded recorded{Activity::engine, "serve"};
  set_prompt(true);
  charge.idle_ticks = 0;
  try {
    charge.context->work_until(Runner::engine, patience_,
                               [&] { return has_errand() || !is_needed(charge); });
  } catch (...) {
    const auto entered = charge.context->enter();
    charge.context->keep_failure(std::current_exception());
    charge.context->attendance().try_to_leave(false);
  }
}

void EngineThread::rest() {
  set_prompt(false);
  const Doorbell::Ticket ticket = bell_.arm();
  if (take_pressure() || has_errand()) return;
  bool is_dozing = false;
  for (Charge& charge : charges_) {
    count_tick(charge);
    is_dozing |= charge.context->attendance().is_attended();
  }
  const std::chrono::nanoseconds tick = has_own_core_ ? tick_on_own_core : tick_on_shared_core;
  bell_.sleep(ticket, is_dozing ? tick : 1h);
  take_pressure();
}

// Earlier visits say nothing about a caller that has just started something long.
bool EngineThread::take_pressure() {
  bool is_pressed = false;
  for (Charge& charge : charges_) {
    if (!charge.context->attendance().take_pressure()) continue;
    charge.visits_seen = charge.context->attendance().visits();
    charge.idle_ticks = 0;
    is_pressed = true;
  }
  return is_pressed;
}

// A tick is idle if there is no work, or if one caller has been waiting for it all the time.
void EngineThread::count_tick(Charge& charge) const {
  Context& context = *charge.context;
  Attendance& attendance = context.attendance();
  const std::uint32_t visits = attendance.visits();
  const bool was_visited = std::exchange(charge.visits_seen, visits) != visits;
  const bool is_idle = !context.has_background_work() || (attendance.has_waiter() && !was_visited);
  charge.idle_ticks = is_idle && attendance.is_attended() ? charge.idle_ticks + 1 : 0;
  if (charge.idle_ticks < idle_ticks_before_leaving || !context.lock().try_lock()) return;
  const std::lock_guard entered{context.lock(), std::adopt_lock};
  if (!context.has_background_work()) {
    attendance.try_to_leave(false);
  } else if (!engine_.is_exclusive()) {
    attendance.try_to_leave(true);
  }
}

// A batch thread does not take the core when it wakes. So the caller that summons it gets to
// return, or to wait and do the work itself. Once it serves, a peer's packet has to be answered at
// once.
void EngineThread::set_prompt(bool is_prompt) {
  if (has_own_core_ || std::exchange(is_prompt_, is_prompt) == is_prompt) return;
  const int policy = ::sched_getscheduler(0);
  const sched_param none{};
  if (policy == SCHED_OTHER || policy == SCHED_BATCH) {
    ::sched_setscheduler(0, is_prompt ? SCHED_OTHER : SCHED_BATCH, &none);
  }
}

}  // namespace weft::impl
