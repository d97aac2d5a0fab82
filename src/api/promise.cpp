#include "api/promise.hpp"

#include <mutex>

#include "api/edge.hpp"
#include "zero_copy/home.hpp"

namespace weft::detail {

struct Promised {
  impl::Request* own = nullptr;
  std::mutex mutex;
  bool is_cancelled = false;
  /// While the coroutine is suspended. The second is set if that is another coroutine.
  impl::Request* awaited = nullptr;
  std::shared_ptr<Promised> inner;
};

namespace {

struct PromiseHolder final : Epilogue {
  std::shared_ptr<Promised> promised = std::make_shared<Promised>();
};

const PromiseHolder* holder_in(const RequestState& state) {
  return state.is_coroutine ? static_cast<const PromiseHolder*>(state.epilogue.get()) : nullptr;
}

void cancel_awaited(Promised& promised) {
  if (promised.inner) return cancel(*promised.inner);
  if (promised.awaited != nullptr && !is_collective(*promised.awaited))
    impl::cancel(*promised.awaited);
}

bool is_cancellation(const std::exception_ptr& error) try {
  if (error) std::rethrow_exception(error);
  return false;
} catch (const Cancellation&) {
  return true;
} catch (...) {
  return false;
}

}  // namespace

Request promise_request(std::shared_ptr<Promised>& promised) {
  return as_call("coroutine", [&] {
    require_job();
    auto holder = std::make_unique<PromiseHolder>();
    promised = holder->promised;
    const auto entered = impl::lending::home().enter();
    promised->own = &impl::lending::begin_request({});
    Request request = wrap(promised->own, "coroutine", Form::nonblocking);
    Access::state(request).is_coroutine = true;
    return with_epilogue(std::move(request), std::move(holder));
  });
}

void end_promised(Promised& promised, std::exception_ptr error) noexcept {
  const bool is_cancelled = is_cancellation(error);
  const auto entered = impl::lending::home().enter();
  promised.own->status.cancelled = is_cancelled;
  impl::lending::end_request(*promised.own, is_cancelled ? nullptr : std::move(error));
  impl::lending::home().wake_other_threads();
}

void begin_await(Promised& promised, Request& awaited) {
  const RequestState& state = Access::state(awaited);
  const std::lock_guard lock{promised.mutex};
  promised.awaited = state.core;
  if (const PromiseHolder* const holder = holder_in(state)) promised.inner = holder->promised;
  if (promised.is_cancelled) cancel_awaited(promised);
}

bool end_await(Promised& promised) {
  const std::lock_guard lock{promised.mutex};
  promised.inner.reset();
  const impl::Request* const ended = std::exchange(promised.awaited, nullptr);
  return promised.is_cancelled && ended != nullptr && ended->status.cancelled;
}

Promised* promised_by(const RequestState& state) {
  const PromiseHolder* const holder = holder_in(state);
  return holder != nullptr ? holder->promised.get() : nullptr;
}

void cancel(Promised& promised) {
  const std::lock_guard lock{promised.mutex};
  promised.is_cancelled = true;
  cancel_awaited(promised);
}

void help_engine() {
  impl::Callbacks& callbacks = impl::job_state().contexts.callbacks();
  if (callbacks.is_engine_thread()) callbacks.run(impl::CallbackPlace::engine);
}

}  // namespace weft::detail
