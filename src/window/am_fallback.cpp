#include "window/am_fallback.hpp"

#include <algorithm>

namespace weft::impl::window {
namespace {

// The reply grants any lock, so that the origin's wait for one ends too.
void refuse_batch(Context& context, HandlerId handler, Process origin) {
  MessageLayer::Draft reply = new_batch(context, handler, BatchKind::reply);
  reply->append(ReplyHead{.outcome = {Outcome::Kind::abandoned}, .has_locked = 1});
  context.messages().send(origin, std::move(reply));
}

/// Answers for an abandoned window until the process ends, or its origins would wait for ever.
class Tombstone final : public MessageHandler {
 public:
  Tombstone(Context& context, HandlerId handler) : context_{context}, handler_{handler} {}

  void on_message(Process from, MessageReader message) override {
    const auto* const kind = message.take<BatchKind>();
    if (kind != nullptr && *kind == BatchKind::batch) refuse_batch(context_, handler_, from);
  }

 private:
  Context& context_;
  HandlerId handler_;
};

}  // namespace

AmFallback::AmFallback(Communicator& communicator, HandlerId handler, const Controls& controls,
                       Control& control, std::byte* base, const Regions& regions)
    : communicator_{communicator},
      handler_{handler},
      controls_{controls},
      control_{control},
      server_{base, regions, control.updates},
      admission_{new_request(communicator, Request::Kind::compound)} {
  admission_.task.reset(this);
  Context& context = communicator.context();
  if (context.all().engine().mode() != Engine::Mode::on_request)
    progress_reference_.emplace(context);
  context.endpoints().add_listener(*this);
  context.messages().open(handler, *this);
}

AmFallback::~AmFallback() {
  Context& context = communicator_.context();
  if (tombstone_ != nullptr) {
    context.messages().open(handler_, *tombstone_);
  } else {
    context.messages().close(handler_);
  }
  context.requests().give_back(admission_);
}

void AmFallback::abandon() {
  Context& context = communicator_.context();
  {
    const auto entered = context.enter();
    tombstone_ = new Tombstone{context, handler_};
    for (const Waiter& waiter : std::exchange(waiters_, {}))
      queue_to(waiter.origin).notify(Verb::granted);
    for (TargetQueue* const queue : queue_list_) queue->dispatch();
  }
  context.wait_until([&] {
    const auto entered = context.enter();
    return std::ranges::all_of(queue_list_, [](const TargetQueue* queue) {
      return queue->has_passed(queue->mark(FlushScope::remote));
    });
  });
}

TargetQueue& AmFallback::queue_to(Rank target) {
  const auto [place, is_new] = queues_.try_emplace(target, communicator_, handler_, target);
  if (is_new) queue_list_.push_back(&place->second);
  return place->second;
}

void AmFallback::on_message(Process from, MessageReader message) {
  const std::optional<Rank> rank = communicator_.group().rank_of(from);
  const auto* const kind = message.take<BatchKind>();
  if (!rank || kind == nullptr) return;
  if (*kind != BatchKind::batch) return queue_to(*rank).on_reply(message);
  if (tombstone_ != nullptr) return refuse_batch(communicator_.context(), handler_, from);
  on_batch(*rank, message);
}

void AmFallback::on_peer_failed(Process /*process*/, const std::exception_ptr& /*error*/) {
  for (TargetQueue* const queue : queue_list_) queue->fail_if_lost();
}

void AmFallback::on_batch(Rank origin, MessageReader batch) {
  MessageLayer::Draft reply = new_batch(communicator_.context(), handler_, BatchKind::reply);
  ReplyHead& head = reply->append(ReplyHead{});
  while (!batch.is_at_end()) {
    Outcome outcome{Outcome::Kind::malformed};
    if (const Command* const command = batch.take<Command>()) {
      outcome = is_notice(command->verb) ? on_notice(origin, *command, head)
                                         : server_.serve(*command, batch, *reply);
    }
    if (head.outcome.kind == Outcome::Kind::done) head.outcome = outcome;
    if (outcome.kind == Outcome::Kind::malformed) break;
  }
  communicator_.context().messages().send(communicator_.group()[origin], std::move(reply));
  if (!waiters_.empty() && is_quiet()) activate(communicator_.context(), admission_);
}

Outcome AmFallback::on_notice(Rank from, const Command& notice, ReplyHead& head) {
  switch (notice.verb) {
    case Verb::lock:
      return lock_for(from, notice.lock, head);
    case Verb::unlock:
      return unlock_for(from);
    case Verb::granted:
      queue_to(from).is_granted = true;
      return {};
    case Verb::posted:
      ++queue_to(from).posts;
      return {};
    case Verb::completed:
      ++control_.completions;
      return {};
    default:
      return {Outcome::Kind::malformed};
  }
}

Outcome AmFallback::lock_for(Rank origin, LockKind kind, ReplyHead& head) {
  if (kind > LockKind::passing || holders_.contains(origin)) return {Outcome::Kind::malformed};
  if (control_.epochs.try_take(kind)) {
    holders_.emplace(origin, kind);
    head.has_locked = 1;
  } else {
    waiters_.push_back({origin, kind, control_.epochs.join_queue(kind)});
  }
  return {};
}

Outcome AmFallback::unlock_for(Rank origin) {
  const auto holder = holders_.extract(origin);
  if (!holder) return {Outcome::Kind::malformed};
  control_.epochs.release(holder.mapped());
  controls_.wake_waiters_of(control_.epochs);
  return {};
}

// A rank of this node releases the lock without a message, so the queue is tried at every poll.
Advance AmFallback::advance(Status& /*status*/) {
  const std::size_t admitted = std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (!control_.epochs.try_take_in_turn(waiter.kind, waiter.ticket)) return false;
    holders_.emplace(waiter.origin, waiter.kind);
    queue_to(waiter.origin).notify(Verb::granted);
    return true;
  });
  if (admitted != 0) controls_.wake_waiters_of(control_.epochs);
  if (waiters_.empty()) return Advance::finished;
  return admitted != 0 ? Advance::moved : Advance::stalled;
}

}  // namespace weft::impl::window
