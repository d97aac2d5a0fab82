#include "api/edge.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "base/own_thread.hpp"
#include "base/running_time.hpp"

namespace weft::detail {

void rethrow_from(const char* call, const Error& error) {
  impl::settle_after_halt();
  // One that has come through a coroutine names its call already.
  if (std::string_view{error.what()}.starts_with("weft::")) throw error;
  if (!impl::is_in_job()) fail(error.code(), "weft::{}: {}", call, error.what());
  fail(error.code(), "weft::{} on rank {}: {}", call, impl::own_process(), error.what());
}

void refuse(const char* call, Errc code, const std::string& cause) {
  rethrow_from(call, Error{code, cause});
}

Communicator wrap(impl::CommunicatorPtr core) {
  Communicator made;
  if (impl::Communicator* const held = core.get()) {
    Access::state(made) = {held, new Ownership{std::move(core)}, held->rank(), held->size()};
  }
  return made;
}

Request wrap(impl::Request* core, const char* call, Form form) {
  Request made;
  Access::state(made) = {.core = core,
                         .call = call,
                         .exceptions = core != nullptr ? std::uncaught_exceptions() : 0,
                         .active = form != Form::persistent,
                         .persistent = form == Form::persistent};
  return made;
}

std::jthread start_alarm(std::chrono::seconds delay, const std::function<void()>& action) {
  try {
    const auto ring = [delay, action](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any stopped;
      for (impl::RunningTime time; !stop.stop_requested() && time.elapsed() < delay;) {
        stopped.wait_for(lock, stop, impl::RunningTime::longest_step, [] { return false; });
      }
      if (!stop.stop_requested()) action();
    };
    return impl::start_own_thread<std::jthread>("for an alarm", ring);
  } catch (const Error&) {
    action();
    return {};
  }
}

}  // namespace weft::detail
