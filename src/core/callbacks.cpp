#include "core/callbacks.hpp"

#include "core/runtime.hpp"

namespace weft::impl {

void call_back(Request* request, std::unique_ptr<Callback> callback) {
  Contexts& contexts = runtime().contexts;
  const bool is_for_engine = callback->place() == CallbackPlace::engine;
  if (is_for_engine) contexts.allow_threads();  // it may call the library beside the program
  Context& context = request != nullptr ? communicator_of(*request).context() : contexts.first();
  // A standing receive may never be matched, and must not keep the job from ending.
  const bool is_owed = request == nullptr || request->kind != Request::Kind::receive;
  Callback& kept = contexts.callbacks().adopt(std::move(callback), is_owed);

  const auto entered = context.enter();
  if (request == nullptr || is_complete(*request)) {
    if (is_for_engine) contexts.engine().summon(context, Urgency::casual);
    return kept.on_complete();
  }
  request->listener = &kept;
  context.hand_over(*request, Urgency::pressing);
}

std::size_t run_callbacks() { return runtime().contexts.callbacks().run(CallbackPlace::progress); }

int callback_descriptor() { return runtime().contexts.callbacks().descriptor(); }

}  // namespace weft::impl
