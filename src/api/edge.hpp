// What every call of the C++ API does on its way into the core, and out of it.
#pragma once

#include <weft/communicator.hpp>
#include <weft/error.hpp>
#include <weft/request.hpp>

#include <chrono>
#include <functional>
#include <thread>

#include "base/error.hpp"
#include "comm/communicator.hpp"
#include "comm/job.hpp"
#include "progress/callbacks.hpp"
#include "trace/call_history.hpp"

namespace weft::detail {

using impl::fail;

struct Ownership {
  impl::CommunicatorPtr core;
  /// Set once `to_mpi` has made a handle, which is to end with this owner.
  void (*free_handle)(const impl::Communicator&) noexcept = nullptr;
};

/// Throws `error` again, with the name of the call and this process's rank in the job.
[[noreturn, gnu::cold]] void rethrow_from(const char* call, const Error& error);

/// Errors are blamed on `call`, and traces and reports show `traced_as`. It is inlined so as to
/// see where the exported function returns to.
template <class Body>
[[gnu::always_inline]] inline decltype(auto) as_call(const char* call, const char* traced_as,
                                                     const Body& body) {
  const impl::InCall in_call{impl::Activity::cxx_call, {traced_as, __builtin_return_address(0)}};
  try {
    return body();
  } catch (const Error& error) {
    rethrow_from(call, error);
  }
}

template <class Body>
[[gnu::always_inline]] inline decltype(auto) as_call(const char* call, const Body& body) {
  return as_call(call, call, body);
}

inline void require_job() {
  if (!impl::is_in_job()) [[unlikely]] {
    fail(Errc::communicator, "the job has ended; weft::Job must outlive the calls that use it");
  }
}

inline impl::Communicator& core_of(const Communicator& communicator) {
  if (!communicator) [[unlikely]] {
    fail(Errc::communicator, "the communicator is empty: moved from, or made without this rank");
  }
  require_job();
  return *Access::state(communicator).core;
}

inline impl::CallbackPlace core_of(RunIn place) {
  return place == RunIn::engine ? impl::CallbackPlace::engine : impl::CallbackPlace::progress;
}

/// Empty for null.
Communicator wrap(impl::CommunicatorPtr core);

Request wrap(impl::Request* core, const char* call, Form form);

/// A thread that runs `action` after `delay`, unless it is destroyed first. If the system has no
/// thread to give, the action runs at once.
[[nodiscard]] std::jthread start_alarm(std::chrono::seconds delay,
                                       const std::function<void()>& action);

}  // namespace weft::detail
