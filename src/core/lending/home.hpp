// All of the C++ API's remote memory lives in the first context, so that a descriptor serves in
// any thread and after any communicator.
#pragma once

#include "core/activation.hpp"
#include "core/runtime.hpp"
#include "remote/access.hpp"

namespace weft::impl::lending {

inline Context& home() { return runtime().contexts.first(); }

// The rest need it entered.

inline remote::Access& remote_access() { return home().messenger().remote(); }

/// An active request that the engine sees to. Its maker ends it with `end_request`.
inline Request& begin_request(const Status& status, Request::Kind kind = Request::Kind::compound) {
  Request& request = new_request(*runtime().world, kind);
  mark_active(request);
  request.status = status;
  if (runtime().contexts.engine().mode() != Engine::Mode::on_request) {
    home().hand_over(request, Urgency::casual);
  }
  home().wake_other_threads();
  return request;
}

inline void end_request(Request& request, std::exception_ptr error) {
  request.error = std::move(error);
  home().messenger().complete(request);
}

}  // namespace weft::impl::lending
