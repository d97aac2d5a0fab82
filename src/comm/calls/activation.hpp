// Making and starting requests, for use inside the library.
#pragma once

#include "comm/calls/requests.hpp"
#include "comm/communicator.hpp"
#include "progress/context.hpp"

namespace weft::impl {

/// Needs the context entered.
inline Request& new_request(Communicator& communicator, Request::Kind kind) {
  return communicator.context().requests().take(kind, communicator);
}

inline std::size_t weight_of(const Request& request) {
  return request.task ? request.task->weight : request.data.size;
}

inline void mark_active(Request& request) {
  WEFT_ASSERT(request.state != Request::State::active);
  request.state.store(Request::State::active, std::memory_order_relaxed);
  request.status = {};
}

/// Starts an inactive request that the caller is about to wait for. Needs the context entered.
[[gnu::always_inline]] inline void activate(Context& context, Request& request) {
  mark_active(request);
  PointToPoint& p2p = context.p2p();
  if (request.kind == Request::Kind::receive) {
    if (request.key.source != no_rank) return p2p.receive(request);
    request.status.source = no_rank;
    p2p.requests().complete(request);
  } else if (request.kind == Request::Kind::send) {
    if (request.peer >= 0) return p2p.send(request);
    p2p.requests().complete(request);
  } else {
    context.launch(request);
  }
}

/// Has the engine finish what the caller does not. A long request goes to the engine from the
/// start.
void activate_for_engine(Context& context, Request& request);

/// Has the engine finish an active request if the caller does not. Needs the context entered.
void leave_to_engine(Context& context, Request& request);

/// Starts an inactive request whose caller may go away. Needs the context entered.
[[gnu::always_inline]] inline void activate_in_background(Context& context, Request& request) {
  constexpr std::size_t needs_no_help = 8 << 10;  // every transport sends this much at once
  if (request.data.size > needs_no_help || request.task) {
    return activate_for_engine(context, request);
  }
  activate(context, request);
  // A short send is still active only if it waits for room, for credit or for its receiver.
  if (request.kind == Request::Kind::send && !is_complete(request)) [[unlikely]] {
    leave_to_engine(context, request);
  }
}

inline void wait_and_finish(Request& request) {
  Status ignored;
  wait(request);
  finish(request, ignored);
}

}  // namespace weft::impl
