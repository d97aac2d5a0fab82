#include "core/requests.hpp"

#include "base/error.hpp"
#include "core/activation.hpp"

namespace weft::impl {
namespace {

Request::State state_of(const Request& request) {
  return request.state.load(std::memory_order_acquire);
}

Context& context_of(const Request& request) { return communicator_of(request).context(); }

void retire(Request& request) {
  if (request.is_persistent) {
    request.error = nullptr;
    request.status = {};
    request.state.store(Request::State::inactive, std::memory_order_relaxed);
    return;
  }
  Context& context = context_of(request);
  const auto entered = context.enter();
  context.messenger().requests().give_back(request);
}

[[noreturn, gnu::cold]] void retire_and_throw(Request& request) {
  const std::exception_ptr error = request.error;
  retire(request);
  std::rethrow_exception(error);
}

}  // namespace

RequestId id_of(const Request& request) { return request.id; }

Request* find_request(RequestId id) {
  Request* const request = RequestPool::find(id);
  const bool is_held = request != nullptr && state_of(*request) != Request::State::unused &&
                       !request->is_abandoned && request->observer == nullptr;
  return is_held ? request : nullptr;
}

Communicator& communicator_of(const Request& request) {
  return static_cast<Communicator&>(*request.scope);
}

bool is_persistent(const Request& request) { return request.is_persistent; }
bool is_collective(const Request& request) { return request.kind == Request::Kind::collective; }
bool is_active(const Request& request) { return state_of(request) != Request::State::inactive; }
bool is_complete(const Request& request) { return state_of(request) != Request::State::active; }

void start(Request& request) {
  if (!request.is_persistent) fail(Errc::request, "the request is not persistent");
  if (is_active(request)) fail(Errc::request, "the request has been started and not yet completed");
  Context& context = context_of(request);
  const auto entered = context.enter();
  activate(context, request);
}

void wait(const Request& request) {
  context_of(request).wait_until([&] { return is_complete(request); });
}

void inspect(const Request& request, Status& status) {
  status = request.status;
  if (request.error) std::rethrow_exception(request.error);
}

void finish(Request& request, Status& status) {
  status = request.status;
  if (request.error) [[unlikely]] {
    retire_and_throw(request);
  }
  retire(request);
}

void cancel(Request& request) {
  if (is_collective(request)) fail(Errc::request, "a collective cannot be cancelled");
  Context& context = context_of(request);
  const auto entered = context.enter();
  if (is_complete(request)) return;
  if (request.kind == Request::Kind::send) context.messenger().cancel_send(request);
  if (request.kind == Request::Kind::receive) context.messenger().cancel_receive(request);
  context.wake_other_threads();
}

void abandon(Request& request) {
  Context& context = context_of(request);
  const auto entered = context.enter();
  if (is_complete(request)) {
    context.messenger().requests().give_back(request);
  } else {
    request.is_abandoned = true;
  }
}

Request* start_manual(Communicator& communicator) {
  const auto entered = communicator.context().enter();
  Request& request = new_request(communicator, Request::Kind::manual);
  request.status = {};
  request.state.store(Request::State::active, std::memory_order_relaxed);
  return &request;
}

void complete_manual(Request& request) {
  Context& context = context_of(request);
  const auto entered = context.enter();
  context.messenger().complete(request);
  context.wake_other_threads();
}

}  // namespace weft::impl
