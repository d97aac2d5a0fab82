#include "window/am_fallback.hpp"

namespace weft::impl::window {

AmFallback::AmFallback(Communicator& communicator, const Segment& segment, Control& control,
                       std::byte* base, const Regions& regions)
    : communicator_{communicator},
      segment_{segment},
      control_{control},
      server_{base, regions, control.updates},
      transport_{communicator, *this} {
  Context& context = communicator.context();
  context.endpoints().add_listener(*this);
  if (context.all().engine().mode() != Engine::Mode::on_request)
    progress_reference_.emplace(context);
}

TargetQueue& AmFallback::queue_to(Rank target) {
  const auto [place, is_new] = queues_.try_emplace(target, communicator_, transport_, target);
  if (is_new) queue_list_.push_back(&place->second);
  return place->second;
}

void AmFallback::on_message(Rank from, Batch::Kind kind, std::span<const std::byte> message) {
  if (kind == Batch::Kind::batch) on_batch(from, BatchReader{message});
  if (kind == Batch::Kind::reply) queue_to(from).on_reply(message);
}

void AmFallback::on_peer_failed(Process /*process*/, const std::exception_ptr& /*error*/) {
  for (TargetQueue* const queue : queue_list_) queue->fail_if_lost();
}

void AmFallback::on_batch(Rank origin, BatchReader batch) {
  Batch& reply = transport_.new_batch();
  ReplyHead& head = reply.append(ReplyHead{});
  while (!batch.is_at_end()) {
    Outcome outcome{Outcome::Kind::malformed};
    if (const Command* const command = batch.take<Command>()) {
      outcome = is_notice(command->verb) ? on_notice(origin, *command, head)
                                         : server_.serve(*command, batch, reply);
    }
    if (head.outcome.kind == Outcome::Kind::done) head.outcome = outcome;
    if (outcome.kind == Outcome::Kind::malformed) break;
  }
  transport_.send(origin, Batch::Kind::reply, reply);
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
  segment_.wake_waiters_of(control_.epochs);
  return {};
}

// A rank of this node releases the lock without a message, so the queue is tried at every poll.
bool AmFallback::on_turn() {
  const std::size_t admitted = std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (!control_.epochs.try_take_in_turn(waiter.kind, waiter.ticket)) return false;
    holders_.emplace(waiter.origin, waiter.kind);
    queue_to(waiter.origin).notify(Verb::granted);
    return true;
  });
  if (admitted != 0) segment_.wake_waiters_of(control_.epochs);
  return !waiters_.empty();
}

}  // namespace weft::impl::window
