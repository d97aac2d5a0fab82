// An origin's operations that involve the owner or the network, from their start to their end.
#include "boot/losses.hpp"
#include "remote/access.hpp"

namespace weft::impl::remote {

Started Access::start(Partner& partner, const Operation& wanted, const Notice& notice) {
  if (spare_tickets_.empty()) [[unlikely]] {
    operations_.emplace_back();
    spare_tickets_.push_back(static_cast<Ticket>(operations_.size() - 1));
  }
  Operation& operation = operations_[spare_tickets_.back()] = wanted;
  operation.ticket = spare_tickets_.back();
  spare_tickets_.pop_back();
  operation.state = Operation::State::local;
  operation.owner = partner.process;
  operation.until = notice.until;
  operation.observer = &notice.observer;
  operation.label = notice.label;
  operation.is_followed = notice.is_followed;
  if (Entry* const own = operation.local.entry) ++own->holds;
  if (View& memory = operation.local.memory; operation.verb == Verb::letter) {
    operation.letter.assign(memory.base, memory.base + memory.size);
    memory.base = operation.letter.data();
  }

  if (partner.is_lost) [[unlikely]] {
    end(partner, operation, Verdict::lost);
    return {operation.route, false};
  }
  operation.is_starting = true;
  partner.waiting.push(&operation);
  launch_waiting(partner);
  operation.is_starting = false;
  if (operation.state != Operation::State::ended) return {operation.route, false};
  operation.state = Operation::State::unused;
  spare_tickets_.push_back(operation.ticket);
  return {operation.route, true};
}

bool Access::launch_waiting(Partner& partner) {
  bool moved = false;
  while (!partner.waiting.empty() &&
         (partner.overtakable == 0 || partner.waiting.front()->verb != Verb::signal)) {
    launch(partner, *partner.waiting.pop());
    moved = true;
  }
  return moved;
}

void Access::launch(Partner& partner, Operation& operation) {
  if (operation.route != Route::network) return ask(partner, operation);
  set_overtakable(partner, operation, true);
  if (Entry* const own = operation.local.entry) register_for_use(*own);
  if (operation.keying == Keying::carried) return use_network(partner, operation);
  operation.state = Operation::State::wants_key;
  const Verb verb = operation.verb == Verb::get ? Verb::borrow_to_read : Verb::borrow_to_write;
  operation.parcel = send(partner, {header_of(verb, operation.ticket, true), {operation.claim}});
}

void Access::use_network(Partner& partner, Operation& operation) {
  operation.state = Operation::State::local;
  const RemoteMemory& start = operation.registered;
  const bool has_started = partner.link.start(
      {.direction = operation.verb == Verb::get ? Direction::read : Direction::write,
       .remote = {start.address + operation.claim.offset, start.key},
       .local = operation.local.bytes(),
       .observer = this,
       .label = operation.ticket,
       .may_register = operation.local.may_register()});
  if (!has_started) after_network(partner, operation, false);
}

void Access::on_transferred(std::uint32_t label, bool succeeded) {
  Operation& operation = operations_[label];
  after_network(partner_of(operation.owner), operation, succeeded);
}

// After a failure, the owner either serves the packets or says what is wrong.
void Access::after_network(Partner& partner, Operation& operation, bool succeeded) {
  if (operation.keying == Keying::lent) {
    send(partner, {.header = header_of(Verb::give_back, operation.ticket, succeeded),
                   .ends_operation = succeeded});
  } else if (succeeded) {
    end(partner, operation, Verdict::granted);
  }
  if (succeeded) return;
  operation.route = Route::packets;
  ask(partner, operation);
}

/// The owner's memory is not registered. For a get, it may still be able to write to this one's.
void Access::do_without_key(Partner& partner, Operation& operation) {
  if (operation.verb == Verb::get && operation.local.may_register()) {
    operation.landing = transport_.expose(operation.local.bytes(), {.write = true});
  }
  operation.route = operation.landing ? Route::pushed : Route::packets;
  if (operation.landing) {
    const RemoteMemory where = operation.landing->where();
    operation.verb = Verb::push;
    operation.rider = {where.address, where.key};
  }
  ask(partner, operation);
}

void Access::ask(Partner& partner, Operation& operation) {
  const Verb verb = operation.verb;
  const bool reads = verb == Verb::get || verb == Verb::push;
  const bool is_awaited = operation.until == Until::applied;
  operation.state = is_awaited ? Operation::State::wants_reply : Operation::State::local;
  set_overtakable(partner, operation, reads);
  const bool has_data = verb == Verb::put || verb == Verb::letter;
  operation.parcel = send(partner,
                          {.header = header_of(verb, operation.ticket, is_awaited),
                           .body = {operation.claim, operation.rider},
                           .data = has_data ? operation.local.memory : View{},
                           .ends_operation = !is_awaited},
                          operation.is_starting && operation.is_followed);
}

bool Access::expects(const Partner& partner, const Header& header) const {
  if (ticket_in(header) >= operations_.size()) return false;
  const Operation& operation = operations_[ticket_in(header)];
  if (operation.owner != partner.process) return false;
  // A put must not end while the courier still reads its memory.
  if (partner.courier.is_posting(operation.parcel)) return false;
  const bool wants_key = operation.state == Operation::State::wants_key;
  const bool wants_reply = operation.state == Operation::State::wants_reply;
  const Verb asked = operation.verb;
  if (verb_in(header) == Verb::key) return wants_key;
  if (verb_in(header) == Verb::fetched) return wants_reply && asked == Verb::update;
  if (verb_in(header) == Verb::contents) {
    return wants_reply && (asked == Verb::get || asked == Verb::push);
  }
  if (header.envelope.tag > static_cast<std::uint64_t>(Verdict::unregistered)) return false;
  if (verdict_in(header) == Verdict::granted) {
    return wants_reply && asked != Verb::get && asked != Verb::update;
  }
  return wants_key || (wants_reply && verdict_in(header) != Verdict::unregistered);
}

void Access::on_reply(Partner& partner, const Header& header, std::span<const std::byte> payload) {
  Operation& operation = operations_[ticket_in(header)];
  if (verb_in(header) == Verb::key) {
    const Claim key = read_body(payload).claim;
    operation.registered = {key.offset, key.id};
    use_network(partner, operation);
  } else if (verb_in(header) == Verb::contents) {
    const View& memory = operation.local.memory;
    operation.route = Route::packets;
    partner.inflow = {.opening = header, .target = memory, .left = memory.size};
    if (memory.size == 0) end(partner, operation, Verdict::granted);
  } else if (verb_in(header) == Verb::fetched) {
    operation.fetched = header.envelope.tag;
    end(partner, operation, Verdict::granted);
  } else if (verdict_in(header) == Verdict::unregistered) {
    do_without_key(partner, operation);
  } else {
    const Header& opening = partner.inflow.opening;
    if (verb_in(opening) == Verb::contents && ticket_in(opening) == operation.ticket) {
      partner.inflow.left = 0;
    }
    end(partner, operation, verdict_in(header));
  }
}

void Access::set_overtakable(Partner& partner, Operation& operation, bool can_be_overtaken) {
  if (std::exchange(operation.can_be_overtaken, can_be_overtaken)) --partner.overtakable;
  if (can_be_overtaken) ++partner.overtakable;
  if (partner.overtakable == 0 && !partner.waiting.empty()) mark_busy(partner);
}

void Access::end(Partner& partner, Operation& operation, Verdict verdict) {
  set_overtakable(partner, operation, false);
  operation.state = Operation::State::ended;
  operation.verdict = verdict;
  operation.landing.reset();
  if (verdict == Verdict::granted && operation.is_transfer()) {
    end_at_once(operation.route, operation.use, operation.local);
  }
  if (Entry* const own = operation.local.entry) {
    end_use_of_key(*own);
    exposures_.release(*own);
  }
  if (!operation.is_starting) ended_.push(&operation);
}

void Access::report(Operation& operation) {
  Ended ended{operation.label, operation.route, nullptr, operation.fetched};
  if (operation.verdict == Verdict::lost) {
    ended.error = loss_of(operation.owner);
  } else if (operation.verdict != Verdict::granted) {
    ended.error = std::make_exception_ptr(
        refusal(operation.verdict, operation.use, operation.owner, operation.claim));
  }
  operation.state = Operation::State::unused;
  spare_tickets_.push_back(operation.ticket);
  operation.observer->on_ended(ended);
}

}  // namespace weft::impl::remote
