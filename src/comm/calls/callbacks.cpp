#include "comm/calls/callbacks.hpp"

#include "comm/job_state.hpp"

namespace weft::impl {

void call_back(Request* request, std::unique_ptr<Callback> callback) {
  Contexts& contexts = job_state().contexts;
  const bool is_for_engine = callback->place() == CallbackPlace::engine;
  if (is_for_engine) contexts.allow_threads();  // it may call the library beside the program
  Context& context = request != nullptr ? communicator_of(*request).context() : contexts.first();
  // A standing receive may never be matched, and must not keep the job from ending.
  const bool is_owed = request == nullptr || request->kind != Request::Kind::receive;
  Callback& kept = contexts.callbacks().adopt(std::move(callback), is_owed);

  const auto entered = context.enter();
  if (request == nullptr || is_complete(*request)) {
    if (is_for_engine) contexts.engine().wake_for(context, Wake::lazily);
    return kept.on_complete();
  }
  request->listener = &kept;
  progress_async(context, *request, Wake::now);
}

std::size_t run_callbacks() {
  return job_state().contexts.callbacks().run(CallbackPlace::progress);
}

int callback_descriptor() { return job_state().contexts.callbacks().descriptor(); }

}  // namespace weft::impl
