#include "comm/calls/activation.hpp"

#include "progress/contexts.hpp"

namespace weft::impl {
namespace {

// From here on the work takes longer than waking the engine for it does.
constexpr std::size_t worth_a_wake_up = 256 << 10;

/// A long send only posts its RTS, and a receive from nobody has nothing to do.
bool has_long_start(const Request& request) {
  if (request.task) return !request.task->is_offloaded;
  return request.kind == Request::Kind::receive && request.key.source != no_rank;
}

}  // namespace

void activate_for_engine(Context& context, Request& request) {
  const Engine::Mode mode = context.all().engine().mode();
  if (mode == Engine::Mode::on_request ||
      (request.task && !request.task->may_run_on(Runner::engine))) {
    return activate(context, request);
  }
  const bool is_long = weight_of(request) >= worth_a_wake_up;
  if (is_long && has_long_start(request)) {
    mark_active(request);
    context.launch_later(request);
  } else {
    activate(context, request);
  }
  if (request.task && !request.task->needs_thread()) return;
  const bool needs_engine = request.task && request.task->runner == Runner::engine;
  context.progress_async(request, is_long || needs_engine ? Wake::now : Wake::lazily);
}

void leave_to_engine(Context& context, Request& request) {
  if (context.all().engine().mode() == Engine::Mode::on_request) return;
  context.progress_async(request, Wake::lazily);
}

void leave_to_engine(Request& request) {
  Context& context = communicator_of(request).context();
  const auto entered = context.enter();
  leave_to_engine(context, request);
}

}  // namespace weft::impl
