// All of the C++ API's RMA lives in the first context, so that a descriptor serves in any thread
// and after any communicator.
#pragma once

#include "comm/calls/requests.hpp"
#include "comm/job_state.hpp"
#include "rma/access.hpp"

namespace weft::impl::lending {

inline Context& home() { return job_state().contexts.first(); }

// The rest need that context entered.

inline rma::Access& remote_access() { return home().rma(); }

/// An active request under async progress. Its maker ends it with `end_request`.
inline Request& begin_request(const Status& status, Request::Kind kind = Request::Kind::compound) {
  Request& request = new_request(*job_state().world, kind);
  mark_active(request);
  request.status = status;
  leave_to_engine(home(), request);
  home().wake_other_threads();
  return request;
}

inline void end_request(Request& request, std::exception_ptr error) {
  request.error = std::move(error);
  home().requests().complete(request);
}

}  // namespace weft::impl::lending
