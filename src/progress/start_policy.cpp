#include "progress/start_policy.hpp"

namespace weft::impl {
namespace {

// From here on the work takes longer than waking the engine for it does.
constexpr std::size_t worth_a_wake_up = 256 << 10;

bool has_engine(Context& context) {
  return context.all().engine().mode() != Engine::Mode::on_request;
}

}  // namespace

void progress_async(Context& context, Request& request, Wake wake) {
  if (request.state.load(std::memory_order_relaxed) != Request::State::active) return;
  context.requests().make_async(request);
  if (wake == Wake::now || !context.progress_state().has_async_progress()) {
    context.all().engine().wake_for(context, wake);
  } else {
    context.wake_other_threads();  // the engine may be asleep in its wait for other work
  }
}

void leave_to_engine(Context& context, Request& request, Wake wake) {
  if (has_engine(context)) progress_async(context, request, wake);
}

void start_task(Context& context, Request& request, Caller caller) {
  Task& task = *request.task;
  const bool is_engines = task.runner == Runner::engine;
  const bool is_left = is_engines || (caller == Caller::may_leave && task.runner == Runner::anyone);
  const bool is_long = is_left && task.weight >= worth_a_wake_up && has_engine(context);
  task.start();
  if (TaskQueue::take_turn(request)) {
    if (is_engines || (is_long && !task.is_offloaded)) {
      context.tasks().add(request);
    } else {
      context.tasks().advance(request);
    }
    // A thread that is asleep in a wait has to move this task too, and may be waiting behind it.
    context.wake_other_threads();
  }
  if (!is_left || request.state != Request::State::active || !task.needs_thread()) return;
  leave_to_engine(context, request, is_long || is_engines ? Wake::now : Wake::lazily);
}

// A receive has to match now, for the order of messages. Only the copying can wait.
void start_long_message(Context& context, Request& request) {
  const bool is_long = request.data.size >= worth_a_wake_up && has_engine(context);
  const bool may_wait =
      is_long && request.kind == Request::Kind::receive && request.key.source != no_rank;
  request.claimed = may_wait ? context.p2p().claim_rts(request.key) : nullptr;
  if (request.claimed != nullptr) {
    context.tasks().add(request);
  } else {
    start_message(context.p2p(), request, request.kind);
  }
  leave_to_engine(context, request, is_long ? Wake::now : Wake::lazily);
}

}  // namespace weft::impl
