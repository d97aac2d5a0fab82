#include "comm/calls/requests.hpp"

#include "base/error.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "trace/counters.hpp"

namespace weft::impl {
namespace {

[[gnu::always_inline]] inline void retire(Request& request) {
  if (request.is_persistent) {
    request.error = nullptr;
    request.status = {};
    request.state.store(Request::State::inactive, std::memory_order_relaxed);
    return;
  }
  Context& context = context_of(request);
  const auto entered = context.enter();
  context.requests().give_back(request);
}

// That thread may need this very core, so the caller yields it at once.
[[gnu::noinline]] void wait_for_io_thread(const Request& request) {
  if (is_complete(request)) return;
  const CountedTime waiting{Total::io_wait_time};
  Context& context = context_of(request);
  WaitPolicy yielding = context.all().wait_policy();
  yielding.oversubscribed = true;
  context.work_until(
      Runner::caller, yielding, [&] { return is_complete(request); }, awaited(request));
}

[[gnu::noinline]] void note_finished(const Request& request) {
  const Process partner = partner_of(request);
  if (partner < 0) return;
  if (request.kind != Request::Kind::send)
    note_received(request.status.source, request.status.bytes);
  note_partner(partner);
}

[[gnu::cold]] void fail_unstarted(Request& request) {
  request.status = {};
  request.error = request.communicator->failure.error();
  request.state.store(Request::State::complete, std::memory_order_relaxed);
}

[[noreturn, gnu::cold]] void retire_and_throw(Request& request) {
  const std::exception_ptr error = request.error;
  retire(request);
  std::rethrow_exception(error);
}

}  // namespace

Process partner_of(const Request& request) {
  const bool is_users = request.key.traffic() == Traffic::user;
  if (request.kind == Request::Kind::send && is_users) return request.peer;
  const bool has_source = request.kind == Request::Kind::compound ||
                          (request.kind == Request::Kind::receive && is_users);
  const Group& peers = communicator_of(request).peers();
  const Rank source = request.status.source;
  return has_source && source >= 0 && source < peers.size() ? peers[source] : Process{-1};
}

void start(Request& request) {
  if (!request.is_persistent) fail(Errc::request, "the request is not persistent");
  if (is_active(request)) fail(Errc::request, "the request has been started and not yet completed");
  count_operation(request.kind == Request::Kind::receive ? 0 : weight_of(request));
  if (is_observing() && request.kind != Request::Kind::receive) [[unlikely]] {
    note_transfer(no_rank, weight_of(request));
  }
  Context& context = context_of(request);
  const auto entered = context.enter();
  if (request.communicator->failure.is_revoked()) [[unlikely]] {
    return fail_unstarted(request);
  }
  if (request.kind == Request::Kind::send && request.mode == SendMode::standard &&
      request.peer >= 0 && context.p2p().try_send(request.peer, request.key, request.data)) {
    return request.state.store(Request::State::complete, std::memory_order_relaxed);
  }
  activate(context, request, Caller::may_leave);
}

void leave_to_engine(Request& request) {
  const auto entered = context_of(request).enter();
  leave_to_engine(context_of(request), request);
}

Request& failed_request(Communicator& communicator, Request::Kind kind) {
  const auto entered = communicator.context().enter();
  Request& request = new_request(communicator, kind);
  request.key = {};
  request.peer = Process{-1};
  fail_unstarted(request);
  return request;
}

Request& start_on(Communicator& communicator, Request::Kind kind, TaskPtr task, Caller caller) {
  Context& context = communicator.context();
  const auto entered = context.enter();
  Request& request = new_request(communicator, kind);
  request.task = std::move(task);
  activate(context, request, caller);
  return request;
}

std::exception_ptr interruption_of(const Request& request) {
  if (request.kind != Request::Kind::receive || request.key.source != any_source) return nullptr;
  Context& context = context_of(request);
  const auto entered = context.enter();
  return context.p2p().interruption_of(request);
}

void wait_after_interruption(Request& request) {
  Context& context = context_of(request);
  while (!is_complete(request)) {
    {
      const auto entered = context.enter();
      context.p2p().give_up_interrupted(request);
    }
    wait_unless_interrupted(request);
  }
}

void wait_unless_interrupted(const Request& request) {
  if (request.kind == Request::Kind::file) [[unlikely]] {
    return wait_for_io_thread(request);
  }
  context_of(request).wait_until([&] { return is_complete(request) || is_interrupted(request); },
                                 awaited(request));
}

void finish(Request& request, Status& status) {
  status = request.status;
  if (is_observing()) [[unlikely]] {
    note_finished(request);
  }
  if (request.error) [[unlikely]] {
    retire_and_throw(request);
  }
  retire(request);
}

void cancel(Request& request) {
  if (is_collective(request)) fail(Errc::request, "a collective cannot be cancelled");
  Context& context = context_of(request);
  {
    const auto entered = context.enter();
    if (is_complete(request)) return;
    if (request.kind == Request::Kind::send) context.p2p().cancel_send(request);
    if (request.kind == Request::Kind::receive) context.p2p().cancel_receive(request);
    context.wake_other_threads();
  }
  // Programs that cancel a send to themselves look at the outcome only once.
  context.wait_until([&] {
    const auto entered = context.enter();
    return !context.p2p().is_cancelling_to_itself();
  });
}

void abandon(Request& request) {
  Context& context = context_of(request);
  const auto entered = context.enter();
  if (is_complete(request)) {
    if (request.kind == Request::Kind::file) keep_unseen_error(request);
    context.requests().give_back(request);
  } else {
    request.is_abandoned = true;
  }
}

}  // namespace weft::impl
