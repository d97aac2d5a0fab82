#include "progress/context.hpp"

#include <algorithm>

#include "progress/contexts.hpp"
#include "rma/access.hpp"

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

bool take_turn(Request& request) {
  if (!request.task->takes_turns) return true;
  CommunicatorBase& communicator = *request.communicator;
  if (communicator.tasks_in_turn == most_in_turn) [[unlikely]] {
    communicator.tasks_before_turn.push(&request);
    return false;
  }
  ++communicator.tasks_in_turn;
  return true;
}

// A card's counters have to be polled, and wake nobody.
constexpr std::chrono::nanoseconds nap_beside_card = std::chrono::microseconds{200};

}  // namespace

Context::Context(Contexts& all, std::unique_ptr<Transport> transport, const Site& site,
                 const PointToPoint::Options& options, std::unique_ptr<Card> card)
    : index_{all.each().size()},
      card_{std::move(card)},
      endpoints_{std::move(transport), site},
      p2p_{endpoints_, options},
      rma_{std::make_unique<rma::Access>(endpoints_)},
      all_{all},
      doorbell_{all.doorbell()},
      wait_policy_{all.wait_policy()} {}

Context::~Context() = default;

void Context::halt(std::exception_ptr failure) {
  if (card_) card_->shut(failure);
  keep_failure(std::move(failure));
  has_halted_ = true;
}

std::chrono::nanoseconds Context::prepare_to_sleep() {
  const std::chrono::nanoseconds limit = endpoints_.transport().prepare_to_sleep();
  return card_ && card_->is_busy() ? std::min(limit, nap_beside_card) : limit;
}

void Context::launch(Request& request) {
  WEFT_ASSERT(lock_.is_held_here() && request.state == Request::State::active);
  request.task->start();
  if (!take_turn(request)) return;
  if (request.task->may_run_on(Runner::caller)) {
    advance(request);
  } else {
    tasks_.push(&request);
  }
  // A thread that is asleep in a wait has to move this task too, and may be waiting behind it.
  wake_other_threads();
}

void Context::launch_later(Request& request) {
  WEFT_ASSERT(lock_.is_held_here() && request.state == Request::State::active);
  if (request.task) {
    request.task->start();
    if (!take_turn(request)) return;
  } else {
    // A receive has to match now, for the order of messages. Only the copying can wait.
    request.claimed = p2p_.claim_rts(request.key);
    if (request.claimed == nullptr) return p2p_.receive(request);
  }
  tasks_.push(&request);
  wake_other_threads();
}

void Context::progress_async(Request& request, Wake wake) {
  WEFT_ASSERT(lock_.is_held_here());
  if (request.state.load(std::memory_order_relaxed) != Request::State::active) return;
  requests().make_async(request);
  if (wake == Wake::now || !progress_state_.has_async_progress()) {
    all_.engine().wake_for(*this, wake);
  } else {
    wake_other_threads();  // the engine may be asleep in its wait for other work
  }
}

void Context::end_wait() noexcept {
  if (progress_state_.depart()) return;
  if (has_background_work()) {
    const auto entered = enter();
    all_.engine().wake_for(*this, Wake::lazily);
  } else if (!lock_.is_permanent()) {
    // The engine left with the lock held, so once the lock is free no other thread uses the
    // context.
    lock_.lock();
    lock_.disable();
  }
}

Polled Context::poll_siblings(Runner runner) { return all_.poll(runner, this); }

bool Context::face_trouble(Runner runner) {
  if (count_losses() != endpoints_.losses() && !has_halted_) {
    endpoints_.site().expects_losses ? endpoints_.accept_losses()
                                     : halt(list_losses().front().error());
    moves_.add(1);
    wake_other_threads();
  }
  if (!failure_) return false;
  if (runner != Runner::caller) return has_halted_;
  std::rethrow_exception(has_halted_ ? failure_ : std::exchange(failure_, nullptr));
}

bool Context::advance_tasks(Runner runner) {
  bool moved = false;
  for (std::size_t turns = tasks_.size(); turns > 0 && !tasks_.empty(); --turns) {
    Request& request = *tasks_.pop();
    if (!request.task) {
      p2p_.receive_unexpected(request, *request.claimed);
      moved = true;
    } else if (request.task->may_run_on(runner)) {
      moved |= advance(request) != Advance::stalled;
    } else {
      tasks_.push(&request);
    }
  }
  return moved;
}

Advance Context::advance(Request& request) {
  Advance outcome = Advance::finished;
  ++running_tasks_;
  try {
    outcome = request.task->advance(request.status);
  } catch (const std::bad_alloc&) {
    // The task's peers now wait in vain, and this rank may wait for them before it looks at the
    // request.
    request.error = std::current_exception();
    halt(request.error);
  } catch (...) {
    request.error = std::current_exception();
  }
  --running_tasks_;
  if (outcome == Advance::finished) {
    if (request.task->takes_turns) pass_turn(*request.communicator);
    requests().complete(request);
  } else if (outcome == Advance::ready && may_complete_early(request)) {
    tasks_.push(&complete_early(request));
    return Advance::moved;
  } else {
    tasks_.push(&request);
  }
  return outcome == Advance::ready ? Advance::stalled : outcome;
}

void Context::pass_turn(CommunicatorBase& communicator) {
  if (communicator.tasks_before_turn.empty()) [[likely]] {
    --communicator.tasks_in_turn;
  } else {
    tasks_.push(communicator.tasks_before_turn.pop());
  }
}

// The handle may now be released. The task goes on under a request that nobody holds.
Request& Context::complete_early(Request& request) {
  Request& rest = p2p_.requests().take(request.kind, *request.communicator);
  rest.state.store(Request::State::active, std::memory_order_relaxed);
  rest.is_abandoned = true;
  rest.task = std::move(request.task);
  requests().make_async(rest);
  requests().complete(request);
  return rest;
}

}  // namespace weft::impl
