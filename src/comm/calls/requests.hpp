// What can be done with an operation in flight. Whoever is given a request must pass it once to
// `finish` (unless it is persistent) or to `abandon`.
#pragma once

#include <weft/types.hpp>

#include "comm/communicator.hpp"
#include "p2p/request_pool.hpp"
#include "progress/start_policy.hpp"

namespace weft::impl {

/// An inactive request. Needs the context entered.
inline Request& new_request(Communicator& communicator, Request::Kind kind) {
  return communicator.context().requests().take(kind, communicator);
}

inline RequestId id_of(const Request& request) { return request.id; }

/// Null if no request has this id now.
inline Request* find_request(RequestId id) {
  Request* const request = RequestPool::find(id);
  const bool is_held = request != nullptr && request->state != Request::State::unused &&
                       !request->is_abandoned && request->observer == nullptr;
  return is_held ? request : nullptr;
}

/// Null unless a request with this id is under way and not abandoned. It is only for looking at: a
/// stale id may find one of the library's own, since ruling that out slows a scan by a third.
inline const Request* find_open_request(RequestId id) {
  const Request* const request = RequestPool::find(id);
  const bool is_open =
      request != nullptr && request->state == Request::State::active && !request->is_abandoned;
  return is_open ? request : nullptr;
}

/// Enters the communicator's context, and starts the task under a new request.
Request& start_on(Communicator& communicator, Request::Kind kind, TaskPtr task, Caller caller);

inline Communicator& communicator_of(const Request& request) {
  return static_cast<Communicator&>(*request.communicator);
}

inline Context& context_of(const Request& request) { return communicator_of(request).context(); }

inline bool is_persistent(const Request& request) { return request.is_persistent; }
inline bool is_collective(const Request& request) {
  return request.kind == Request::Kind::collective;
}
/// False for a persistent request between `finish` and `start`.
inline bool is_active(const Request& request) { return request.state != Request::State::inactive; }
/// Also true for one that is not active.
inline bool is_complete(const Request& request) { return request.state != Request::State::active; }

/// The other end of a user's message that is complete, and negative for any other request.
Process partner_of(const Request& request);

/// Starts a persistent request. Fails if it is active, or not persistent.
void start(Request& request);
/// Has the engine finish a request that was started as if its caller would wait.
void leave_to_engine(Request& request);
/// A request that is complete with its communicator's failure. A nonblocking call reports a failure
/// only as it completes, so that a program has one place to handle it.
[[gnu::cold]] Request& failed_request(Communicator& communicator, Request::Kind kind);
/// The loss that holds up a wildcard receive until the program acknowledges it, or null.
[[gnu::cold]] std::exception_ptr interruption_of(const Request& request);
inline bool is_interrupted(const Request& request) {
  return count_losses() != 0 && interruption_of(request) != nullptr;
}
/// Returns when the request is complete or interrupted.
void wait_unless_interrupted(const Request& request);
[[gnu::cold]] void wait_after_interruption(Request& request);
/// Returns when the request is complete, and leaves it to be finished. An interruption fails it.
inline void wait(Request& request) {
  wait_unless_interrupted(request);
  if (!is_complete(request)) [[unlikely]] {
    wait_after_interruption(request);
  }
}
/// Gives the status of a complete request, and then throws its error if it has one.
inline void inspect(const Request& request, Status& status) {
  status = request.status;
  if (request.error) std::rethrow_exception(request.error);
}
/// As `inspect`, and even when it throws, the request is gone or, if persistent, inactive.
void finish(Request& request, Status& status);
inline void wait_and_finish(Request& request) {
  Status ignored;
  wait(request);
  finish(request, ignored);
}

/// Finishes a run of requests, and enters each context once for all that are complete together.
class Finisher {
 public:
  /// Waits for the request. If it is a plain message that has succeeded, finishes it and says so.
  [[gnu::always_inline]] bool try_finish(Request& request, Status& status) {
    if (!is_complete(request)) {
      leave();
      wait_unless_interrupted(request);
      if (!is_complete(request)) return false;
    }
    if (request.is_persistent || request.error || request.task || request.layout) return false;
    if (Context& context = context_of(request); &context != context_) {
      if (is_observing()) return false;
      leave();
      context.lock().lock();
      context_ = &context;
    }
    status = request.status;
    context_->requests().give_back(request);
    return true;
  }
  /// Must come before any other call of the core.
  void leave() {
    if (context_ != nullptr) std::exchange(context_, nullptr)->lock().unlock();
  }

  Finisher() = default;
  ~Finisher() { leave(); }
  Finisher(const Finisher&) = delete;
  Finisher& operator=(const Finisher&) = delete;

 private:
  Context* context_ = nullptr;
};

/// Cancels a send or receive that is not yet matched. It still has to complete and be finished.
void cancel(Request& request);
/// For a file's request that is abandoned. Needs the context entered.
inline void keep_unseen_error(const Request& request) {
  if (!request.communicator->unseen_error) request.communicator->unseen_error = request.error;
}
/// Gives up the handle. An active operation goes on to its end.
void abandon(Request& request);

}  // namespace weft::impl
