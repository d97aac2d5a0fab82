#include "engine/context.hpp"

#include <algorithm>

#include "engine/contexts.hpp"

namespace weft::impl {
namespace {

// The engine has to be there for the rest, and a persistent request needs its task again.
bool may_complete_early(const Request& request) {
  return request.is_watched && !request.is_persistent && !request.is_abandoned &&
         request.task->may_run_on(Runner::engine);
}

// Every poll looks at each task that has its turn. All ranks begin a communicator's collectives in
// one order, so the oldest never need a later one.
constexpr std::size_t most_in_turn = 256;

bool take_turn(Request& request) {
  if (!request.task->takes_turns) return true;
  Scope& scope = *request.scope;
  if (scope.tasks_in_turn == most_in_turn) [[unlikely]] {
    scope.tasks_before_turn.push(&request);
    return false;
  }
  ++scope.tasks_in_turn;
  return true;
}

// Counters are read, and wake nobody.
constexpr std::chrono::nanoseconds nap_beside_card = std::chrono::microseconds{200};

Amounts with_room_on(const Card* card, Amounts budget) {
  if (card == nullptr) return budget;
  budget.card_slots = card->room().slots;
  budget.card_counters = card->room().counters;
  return budget;
}

}  // namespace

Context::Context(Contexts& all, std::unique_ptr<Transport> transport,
                 const Messenger::Options& options, const Amounts& budget,
                 std::unique_ptr<Card> card)
    : card_{std::move(card)},
      card_bank_{card_ ? std::make_unique<CardBank>(*card_) : nullptr},
      messenger_{std::move(transport), options},
      outlives_losses_{options.site.expects_losses},
      all_{all},
      doorbell_{all.doorbell()},
      patience_{all.patience()},
      supplies_{with_room_on(card_.get(), budget)} {}

void Context::halt(std::exception_ptr failure) {
  if (card_) card_->shut(failure);
  keep_failure(std::move(failure));
  has_halted_ = true;
}

std::chrono::nanoseconds Context::prepare_to_sleep() {
  const std::chrono::nanoseconds limit = messenger_.prepare_to_sleep();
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
    request.claimed = messenger_.claim_offer(request.key);
    if (request.claimed == nullptr) return messenger_.receive(request);
  }
  tasks_.push(&request);
  wake_other_threads();
}

void Context::hand_over(Request& request, Urgency urgency) {
  WEFT_ASSERT(lock_.is_held_here());
  if (request.state.load(std::memory_order_relaxed) != Request::State::active) return;
  messenger_.watch(request);
  if (urgency == Urgency::pressing || !attendance_.is_attended()) {
    all_.engine().summon(*this, urgency);
  } else {
    wake_other_threads();  // the engine may be asleep in its wait for other work
  }
}

void Context::end_visit() noexcept {
  if (attendance_.depart()) return;
  if (has_background_work()) {
    const auto entered = enter();
    all_.engine().summon(*this, Urgency::casual);
  } else if (!lock_.is_permanent()) {
    // The engine left with the lock held, so once that is free nobody else comes here.
    lock_.lock();
    lock_.disable();
  }
}

Polled Context::poll_siblings(Runner runner) { return all_.poll(runner, this); }

bool Context::face_trouble(Runner runner) {
  if (count_losses() != messenger_.losses() && !has_halted_) {
    outlives_losses_ ? messenger_.accept_losses() : halt(list_losses().front().error());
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
      messenger_.receive_arrival(request, *request.claimed);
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
    // Its peers now wait in vain, and this rank may wait for them before it looks at the request.
    request.error = std::current_exception();
    halt(request.error);
  } catch (...) {
    request.error = std::current_exception();
  }
  --running_tasks_;
  if (outcome == Advance::finished) {
    if (request.task->takes_turns) pass_turn(*request.scope);
    messenger_.complete(request);
  } else if (outcome == Advance::ready && may_complete_early(request)) {
    tasks_.push(&complete_early(request));
    return Advance::moved;
  } else {
    tasks_.push(&request);
  }
  return outcome == Advance::ready ? Advance::stalled : outcome;
}

void Context::pass_turn(Scope& scope) {
  if (scope.tasks_before_turn.empty()) [[likely]] {
    --scope.tasks_in_turn;
  } else {
    tasks_.push(scope.tasks_before_turn.pop());
  }
}

// The handle may now be released. The task goes on under a request that nobody holds.
Request& Context::complete_early(Request& request) {
  Request& rest = messenger_.requests().take(request.kind, *request.scope);
  rest.state.store(Request::State::active, std::memory_order_relaxed);
  rest.is_abandoned = true;
  rest.task = std::move(request.task);
  messenger_.watch(rest);
  messenger_.complete(request);
  return rest;
}

}  // namespace weft::impl
