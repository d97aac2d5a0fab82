#include <weft/job.hpp>
#include <weft/request.hpp>

#include <exception>

#include "api/edge.hpp"
#include "base/log.hpp"
#include "comm/calls/callbacks.hpp"

namespace weft {
namespace {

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
    try {
      continuation_->run(request_);
    } catch (const std::exception& error) {
      give_up(call, error.what());
    } catch (...) {
      give_up(call, "an exception of an unknown type");
    }
  }

 private:
  [[noreturn]] static void give_up(const char* call, const char* cause) {
    impl::log_line("rank {}: the callback of weft::{} threw, so the job is aborted: {}",
                   impl::own_process(), call, cause);
    Job::abort(1);
  }

  // It may own the buffers, so it goes after the request.
  std::unique_ptr<detail::Continuation> continuation_;
  Request request_;
};

}  // namespace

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
