#include "core/window/relay.hpp"

namespace weft::impl::rma {

Relay::Relay(Communicator& communicator, const Segment& segment, Control& control, std::byte* base,
             const Regions& regions)
    : communicator_{communicator},
      segment_{segment},
      control_{control},
      server_{base, regions, control.updates},
      mailbox_{communicator, *this} {
  Context& context = communicator.context();
  context.messenger().add_listener(*this);
  if (context.all().engine().mode() != Engine::Mode::on_request) service_.emplace(context);
}

Channel& Relay::channel_to(Rank target) {
  const auto [place, is_new] = channels_.try_emplace(target, communicator_, mailbox_, target);
  if (is_new) channel_list_.push_back(&place->second);
  return place->second;
}

void Relay::on_letter(Rank from, Letter::Kind kind, std::span<const std::byte> letter) {
  if (kind == Letter::Kind::batch) on_batch(from, LetterReader{letter});
  if (kind == Letter::Kind::reply) channel_to(from).on_reply(letter);
}

void Relay::on_loss(Process /*process*/, const std::exception_ptr& /*error*/) {
  for (Channel* const channel : channel_list_) channel->fail_if_lost();
}

void Relay::on_batch(Rank origin, LetterReader batch) {
  Letter& reply = mailbox_.new_letter();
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
  mailbox_.send(origin, Letter::Kind::reply, reply);
}

Outcome Relay::on_notice(Rank from, const Command& notice, ReplyHead& head) {
  switch (notice.verb) {
    case Verb::lock:
      return lock_for(from, notice.lock, head);
    case Verb::unlock:
      return unlock_for(from);
    case Verb::granted:
      channel_to(from).is_granted = true;
      return {};
    case Verb::posted:
      ++channel_to(from).posts;
      return {};
    case Verb::completed:
      ++control_.completions;
      return {};
    default:
      return {Outcome::Kind::malformed};
  }
}

Outcome Relay::lock_for(Rank origin, LockKind kind, ReplyHead& head) {
  if (kind > LockKind::passing || holders_.contains(origin)) return {Outcome::Kind::malformed};
  if (control_.epochs.try_take(kind)) {
    holders_.emplace(origin, kind);
    head.has_locked = 1;
  } else {
    waiters_.push_back({origin, kind, control_.epochs.join_queue(kind)});
  }
  return {};
}

Outcome Relay::unlock_for(Rank origin) {
  const auto holder = holders_.extract(origin);
  if (!holder) return {Outcome::Kind::malformed};
  control_.epochs.release(holder.mapped());
  segment_.wake_waiters_of(control_.epochs);
  return {};
}

// A rank of this node releases the lock without a letter, so the queue is tried at every poll.
bool Relay::on_turn() {
  const std::size_t admitted = std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (!control_.epochs.try_take_in_turn(waiter.kind, waiter.ticket)) return false;
    holders_.emplace(waiter.origin, waiter.kind);
    channel_to(waiter.origin).notify(Verb::granted);
    return true;
  });
  if (admitted != 0) segment_.wake_waiters_of(control_.epochs);
  return !waiters_.empty();
}

}  // namespace weft::impl::rma
