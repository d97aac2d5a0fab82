// Waiting for requests, and their callbacks.
#include <weft/request.hpp>

#include <weft/job.hpp>

#include <algorithm>
#include <exception>

#include "api/edge.hpp"
#include "api/promise.hpp"
#include "base/log.hpp"
#include "base/rotation.hpp"
#include "comm/calls/callbacks.hpp"
#include "comm/calls/requests.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/job_state.hpp"
#include "zero_copy/dispatcher.hpp"

namespace weft {
namespace {

using detail::Access;
using detail::as_call;
using detail::RequestState;

constexpr std::chrono::seconds silent_unwinding{5};

/// Whether the core has an operation for it that has not been finished.
bool is_open(const RequestState& state) { return state.active && state.core != nullptr; }

bool is_over(const Request& request) {
  const RequestState& state = Access::state(request);
  if (!is_open(state)) return true;
  if (state.is_coroutine) detail::help_engine();
  return impl::is_complete(*state.core);
}

bool has_news(const Request& request) { return request.active() && is_over(request); }

/// The buffers are about to go, so the operation has to end even though its peers may never come.
void end_while_unwinding(Request& request) {
  const RequestState& state = Access::state(request);
  if (!impl::is_collective(*state.core)) request.cancel();
  if (request.test()) return;
  const std::jthread warning = detail::start_alarm(silent_unwinding, [call = state.call] {
    impl::log_line("rank {}: an exception is held up by weft::{}, which waits for other ranks",
                   impl::own_process(), call);
  });
  request.wait();
}

std::optional<std::size_t> end_first_with_news(std::span<Request> requests) {
  const std::optional<std::size_t> found = impl::next_ready(requests, has_news, &Request::active);
  if (found) requests[*found].wait();
  return found;
}

void run_in_order(detail::Epilogue& last, const Status& status) {
  if (last.earlier) run_in_order(*last.earlier, status);
  last.run(status);
}

[[gnu::noinline]] void run_epilogues(RequestState& state) {
  const std::unique_ptr spent = state.persistent ? nullptr : std::move(state.epilogue);
  if (!std::exchange(state.has_run_epilogue, false)) {
    run_in_order(spent ? *spent : *state.epilogue, state.status);
  }
}

/// A callback may use the results without a wait.
void run_epilogues_early(RequestState& state) {
  if (!state.epilogue || state.core == nullptr || state.core->error) return;
  try {
    run_in_order(*state.epilogue, state.core->status);
    state.has_run_epilogue = true;
  } catch (...) {
    state.core->error = std::current_exception();
  }
}

class RequestCallback final : public impl::Callback {
 public:
  RequestCallback(RunIn place, Request request, std::unique_ptr<detail::Continuation> continuation)
      : Callback{detail::core_of(place)},
        continuation_{std::move(continuation)},
        request_{std::move(request)} {}

  void run() noexcept override {
    detail::RequestState& state = detail::Access::state(request_);
    state.exceptions = std::uncaught_exceptions();
    const char* const call = state.call;
    run_epilogues_early(state);
    try {
      continuation_->run(request_);
    } catch (...) {
      impl::abort_because(
          fmt::format("rank {}: the callback of weft::{} threw, so the job is aborted: {}",
                      impl::own_process(), call, impl::current_cause()));
    }
  }

 private:
  // It may own the buffers, so it goes after the request.
  std::unique_ptr<detail::Continuation> continuation_;
  Request request_;
};

/// Where to wait for these: in the context of the first that is open.
impl::Context& context_for(std::span<Request> requests) {
  for (const Request& request : requests) {
    const RequestState& state = Access::state(request);
    if (is_open(state)) return impl::context_of(*state.core);
  }
  return impl::job_state().contexts.first();
}

void wait_for_news(std::span<Request> requests) {
  const auto core_of = [](const Request& request) {
    const RequestState& state = Access::state(request);
    return is_open(state) ? state.core : nullptr;
  };
  context_for(requests).wait_until(
      [&] { return std::ranges::any_of(requests, has_news); },
      impl::Described{[] { return impl::WaitDescription{}; },
                      [&] { return impl::holdup_of_any(requests, core_of); }});
  if (!impl::is_observing()) return;
  // The request is finished in another call.
  const impl::Request* const ended = core_of(*std::ranges::find_if(requests, has_news));
  if (ended != nullptr) impl::note_partner(impl::partner_of(*ended));
}

}  // namespace

Status Request::wait() {
  if (!state_.active) return state_.status;
  if (state_.core == nullptr) {
    state_.active = false;
    state_.epilogue.reset();
    return state_.status;
  }
  as_call(state_.call, "Request::wait", [&] {
    detail::require_job();
    impl::Request& core = *state_.core;
    impl::lending::Dispatcher::refuse_wait_in_handler(core);
    if (state_.is_coroutine) {
      impl::context_of(core).wait_until([&] { return is_over(*this); }, impl::awaited(core));
    }
    impl::wait(core);
    state_.active = false;
    state_.status = {};
    if (!state_.persistent) state_.core = nullptr;
    impl::finish(core, state_.status);
  });
  if (state_.epilogue) [[unlikely]] {
    run_epilogues(state_);
  }
  return state_.status;
}

bool Request::wait_at_most(std::chrono::nanoseconds limit) {
  if (limit == limit.zero()) return test();
  const bool has_ended = !is_open(state_) || as_call(state_.call, "Request::wait_for", [&] {
    detail::require_job();
    const impl::Request& core = *state_.core;
    const auto would_return = [&] { return is_over(*this) || impl::is_interrupted(core); };
    if (would_return()) return true;
    impl::context_of(core).wait_until(std::chrono::steady_clock::now() + limit, would_return,
                                      impl::awaited(core));
    return would_return();
  });
  if (has_ended) wait();
  return has_ended;
}

bool Request::test() { return test_all({this, 1}); }

void Request::cancel() {
  if (!is_open(state_)) return;
  as_call("Request::cancel", [&] {
    detail::require_job();
    if (impl::is_collective(*state_.core)) {
      impl::fail(Errc::request, "{} is a collective, which cannot be cancelled", state_.call);
    }
    if (detail::Promised* const promised = detail::promised_by(state_))
      return detail::cancel(*promised);
    impl::cancel(*state_.core);
  });
}

void Request::start() {
  as_call("Request::start", [&] {
    detail::require_job();
    if (!state_.persistent) impl::fail(Errc::request, "the request is not persistent");
    if (state_.active) impl::fail(Errc::request, "{} is active; wait for it first", state_.call);
    impl::start(*state_.core);
    state_.active = true;
  });
}

void Request::release() noexcept {
  if (state_.active && impl::is_in_job()) {
    const bool unwinding = std::uncaught_exceptions() > state_.exceptions;
    try {
      unwinding ? end_while_unwinding(*this) : static_cast<void>(wait());
    } catch (...) {
      if (!unwinding)
        impl::abort_for_error("; nothing waited for the request, so the job is aborted");
    }
  }
  if (state_.core != nullptr) impl::abandon(*state_.core);
}

void start_all(std::span<Request> requests) {
  for (Request& request : requests) request.start();
}

void wait_all(std::span<Request> requests) {
  impl::Turns::of_this_thread().forget(requests);
  std::exception_ptr first_error;
  for (Request& request : requests) {
    try {
      request.wait();
    } catch (...) {  // a coroutine may throw anything
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (first_error) std::rethrow_exception(first_error);
}

bool test_all(std::span<Request> requests) {
  const bool all_over = as_call("test", [&] {
    if (std::ranges::all_of(requests, is_over)) return true;
    detail::require_job();
    impl::poll(context_for(requests));
    return std::ranges::all_of(requests, is_over);
  });
  if (all_over) wait_all(requests);
  return all_over;
}

std::optional<std::size_t> wait_any(std::span<Request> requests) {
  if (std::ranges::none_of(requests, &Request::active)) return std::nullopt;
  as_call("wait_any", [&] {
    detail::require_job();
    if (std::ranges::any_of(requests, has_news)) return;
    for (const Request& request : requests) {
      const RequestState& state = Access::state(request);
      if (is_open(state)) impl::lending::Dispatcher::refuse_wait_in_handler(*state.core);
    }
    wait_for_news(requests);
  });
  return end_first_with_news(requests);
}

std::optional<std::size_t> test_any(std::span<Request> requests) {
  as_call("test_any", [&] {
    detail::require_job();
    impl::poll(context_for(requests));
  });
  return end_first_with_news(requests);
}

void Request::continue_with(RunIn place, std::unique_ptr<detail::Continuation> continuation) {
  detail::as_call("Request::then", [&] {
    detail::require_job();
    if (!state_.active) impl::fail(Errc::request, "the request is not active");
    impl::Request* const core = state_.core;
    impl::call_back(
        core, std::make_unique<RequestCallback>(place, std::move(*this), std::move(continuation)));
  });
}

std::size_t progress() {
  return detail::as_call("progress", [] {
    detail::require_job();
    impl::poll();
    return impl::run_callbacks();
  });
}

int progress_descriptor() {
  return detail::as_call("progress_descriptor", [] {
    detail::require_job();
    return impl::callback_descriptor();
  });
}

}  // namespace weft
