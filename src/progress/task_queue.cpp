#include "progress/task_queue.hpp"

#include "progress/context.hpp"

namespace weft::impl {
namespace {

// The engine has to be there to finish the task, and a persistent request needs its task again.
bool may_complete_early(const Request& request) {
  return request.is_async && !request.is_persistent && !request.is_abandoned &&
         request.task->may_run_on(Runner::engine);
}

// Every poll looks at each task that has its turn. All ranks begin a communicator's collectives in
// one order, so the oldest tasks never need a later task.
constexpr std::size_t most_in_turn = 256;

}  // namespace

bool TaskQueue::take_turn(Request& request) {
  if (!request.task->takes_turns) return true;
  CommunicatorBase& communicator = *request.communicator;
  if (communicator.tasks_in_turn == most_in_turn) [[unlikely]] {
    communicator.tasks_before_turn.push(&request);
    return false;
  }
  ++communicator.tasks_in_turn;
  return true;
}

bool TaskQueue::advance_all(Runner runner) {
  bool moved = false;
  for (std::size_t turns = waiting_.size(); turns > 0 && !waiting_.empty(); --turns) {
    Request& request = *waiting_.pop();
    if (!request.task) {
      context_.p2p().receive_unexpected(request, *request.claimed);
      moved = true;
    } else if (request.task->may_run_on(runner)) {
      moved |= advance(request) != Advance::stalled;
    } else {
      waiting_.push(&request);
    }
  }
  return moved;
}

Advance TaskQueue::advance(Request& request) {
  Advance outcome = Advance::finished;
  if (is_profiling()) [[unlikely]] {
    note_work(request.task->weight);
  }
  ++running_;
  try {
    outcome = request.task->advance(request.status);
  } catch (const std::bad_alloc&) {
    // The task's peers now wait in vain, and this rank may wait for them before it looks at the
    // request.
    request.error = std::current_exception();
    context_.halt(request.error);
  } catch (...) {
    request.error = std::current_exception();
  }
  --running_;
  if (outcome == Advance::finished) {
    if (request.task->takes_turns) pass_turn(*request.communicator);
    context_.requests().complete(request);
  } else if (outcome == Advance::ready && may_complete_early(request)) {
    waiting_.push(&complete_early(request));
    return Advance::moved;
  } else if (outcome != Advance::moved && request.task->may_sleep()) {
    request.task->sleep(request, waiting_);
  } else {
    waiting_.push(&request);
  }
  return outcome == Advance::ready ? Advance::stalled : outcome;
}

void TaskQueue::pass_turn(CommunicatorBase& communicator) {
  if (communicator.tasks_before_turn.empty()) [[likely]] {
    --communicator.tasks_in_turn;
  } else {
    waiting_.push(communicator.tasks_before_turn.pop());
  }
}

// The handle may now be released. The task goes on under a request that nobody holds.
Request& TaskQueue::complete_early(Request& request) {
  Request& rest = context_.requests().take(request.kind, *request.communicator);
  rest.state.store(Request::State::active, std::memory_order_relaxed);
  rest.is_abandoned = true;
  rest.task = std::move(request.task);
  context_.requests().make_async(rest);
  context_.requests().complete(request);
  return rest;
}

}  // namespace weft::impl
