// The start policy: who runs a request and when, for blocking, nonblocking and persistent calls.
//
//   The request                                Starts                   The engine
//   any, if its caller waits                   in the call              is not told
//   a message of up to 8 KiB                   in the call              ends a send that is stuck
//   under 256 KiB                              in the call              finds it within 1 ms
//   longer                                     on whoever polls next    is woken
//   a task that only the engine may run        on the engine            is woken
//
// All of this needs the context entered.
#pragma once

#include "progress/contexts.hpp"

namespace weft::impl {

enum class Caller : bool { waits, may_leave };

/// Whether a blocking collective that needs no context may run on its caller's stack, with no
/// request. This one does not need the context.
inline bool may_run_on_stack(Contexts& contexts) { return !contexts.engine().is_exclusive(); }

inline std::size_t weight_of(const Request& request) {
  return request.task ? request.task->weight : request.data.size;
}

inline void mark_active(Request& request) {
  WEFT_ASSERT(request.state != Request::State::active);
  request.state.store(Request::State::active, std::memory_order_relaxed);
  request.status = {};
}

/// Has the engine progress this request to its end, if it is still active.
void progress_async(Context& context, Request& request, Wake wake);
/// The same, unless the settings leave all work to callers.
void leave_to_engine(Context& context, Request& request, Wake wake = Wake::lazily);

// The rare paths of `activate`.
void start_task(Context& context, Request& request, Caller caller);
void start_long_message(Context& context, Request& request);

// These two are given the request's kind, which most callers know as they are compiled.

[[gnu::always_inline]] inline void start_message(PointToPoint& p2p, Request& request,
                                                 Request::Kind kind) {
  if (kind == Request::Kind::receive) {
    if (request.key.source != no_rank) return p2p.receive(request);
    request.status.source = no_rank;
  } else if (request.peer >= 0) {
    return p2p.send(request);
  }
  p2p.requests().complete(request);
}

[[gnu::always_inline]] inline void activate_message(Context& context, Request& request,
                                                    Request::Kind kind, Caller caller) {
  constexpr std::size_t needs_no_help = 8 << 10;  // every transport sends this much at once
  mark_active(request);
  if (caller == Caller::may_leave && request.data.size > needs_no_help) {
    return start_long_message(context, request);
  }
  start_message(context.p2p(), request, kind);
  // A short send is still active only if it waits for room, for credit or for its receiver.
  if (caller == Caller::may_leave && kind == Request::Kind::send &&
      request.state == Request::State::active) [[unlikely]] {
    leave_to_engine(context, request);
  }
}

/// Starts an inactive request.
inline void activate(Context& context, Request& request, Caller caller = Caller::waits) {
  if (request.kind == Request::Kind::send || request.kind == Request::Kind::receive) {
    return activate_message(context, request, request.kind, caller);
  }
  mark_active(request);
  start_task(context, request, caller);
}

}  // namespace weft::impl
