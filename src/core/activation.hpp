// Making and starting requests, for the core's own files.
#pragma once

#include "core/communicator.hpp"
#include "core/requests.hpp"
#include "engine/context.hpp"

namespace weft::impl {

/// Needs the context entered.
inline Request& new_request(Communicator& communicator, Request::Kind kind) {
  return communicator.context().messenger().requests().take(kind, communicator);
}

/// Starts an inactive request. Needs the context entered.
[[gnu::always_inline]] inline void activate(Context& context, Request& request) {
  request.state.store(Request::State::active, std::memory_order_relaxed);
  request.status = {};
  Messenger& messenger = context.messenger();
  if (request.kind == Request::Kind::receive) {
    if (request.key.source != no_rank) return messenger.receive(request);
    request.status.source = no_rank;
    messenger.complete(request);
  } else if (request.kind == Request::Kind::send) {
    if (request.peer >= 0) return messenger.send(request);
    messenger.complete(request);
  } else {
    context.launch(request);
  }
}

inline void wait_and_finish(Request& request) {
  Status ignored;
  wait(request);
  finish(request, ignored);
}

}  // namespace weft::impl
