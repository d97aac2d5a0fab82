// The side that puts, gets and signals.
#include <cstring>

#include "base/error.hpp"
#include "remote/access.hpp"

namespace weft::impl::remote {
namespace {

Claim claim_of(const Descriptor& descriptor) {
  return {descriptor.id, descriptor.offset, descriptor.length};
}

void copy_in_process(Permission use, const View& there, const View& here) {
  const View& to = use == Permission::read ? here : there;
  const View& from = use == Permission::read ? there : here;
  if (from.size != 0 && to.is_contiguous() && from.is_contiguous()) {
    std::memmove(to.base, from.base, from.size);
  } else {
    copy(to, from);
  }
}

bool copy_by_kernel(Link& link, Permission use, RemoteAddress there, const View& here) {
  if (!here.is_contiguous() || !link.reaches_memory()) return false;
  const std::span<std::byte> bytes{here.base, here.size};
  return use == Permission::read ? link.read(there, bytes) : link.write(there, bytes);
}

}  // namespace

Started Access::put(const Descriptor& to, const View& from, const Notice& notice) {
  return transfer(Permission::write, to, from, notice);
}

Started Access::get(const View& to, const Descriptor& from, const Notice& notice) {
  return transfer(Permission::read, from, to, {notice.observer, notice.label, Until::applied});
}

Started Access::signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                       const Notice& notice) {
  const Claim claim{to.id, counter, value};
  check(Permission::signal, to, claim);
  if (to.owner != site_.self) {
    return start(partner_of(to.owner),
                 {.use = Permission::signal, .route = Route::packets, .claim = claim}, notice);
  }
  raise(own_entry(Permission::signal, claim), claim);
  if (site_.node != nullptr) site_.node->member(site_.self).doorbell.ring();
  return {Route::own_process, true};
}

Started Access::transfer(Permission use, const Descriptor& there, const View& here,
                         const Notice& notice) {
  const Claim claim = claim_of(there);
  check(use, there, claim);
  if (here.size != there.length) {
    fail(Errc::count, "a transfer has {} bytes here, but {} in the buffer of rank {}", here.size,
         there.length, there.owner);
  }
  if (there.owner == site_.self) {
    copy_in_process(use, own_entry(use, claim).memory.part(claim.offset, claim.length), here);
    return count_transfer(Route::own_process);
  }

  Partner& partner = partner_of(there.owner);
  // One packet that needs no answer costs less than a system call or a network's acknowledgement.
  const bool is_short = notice.until == Until::sent && here.size <= partner.limits.instant;
  if (partner.is_in_node && there.guard != 0) {
    const auto route = copy_in_node(partner, use, there, here, is_short);
    if (route) return count_transfer(*route);
  }
  // Borrowing a key takes as long as sending a packet's worth.
  const bool has_key = there.keying == Keying::carried ||
                       (there.keying == Keying::lent && here.size > partner.limits.eager);
  const bool suits_network =
      has_key && !partner.is_in_node && !is_short && here.size != 0 && here.is_contiguous();
  return start(partner,
               {.use = use,
                .route = suits_network ? Route::network : Route::packets,
                .keying = there.keying,
                .claim = claim,
                .registered = there.registered,
                .local = here},
               notice);
}

Started Access::count_transfer(Route route) {
  ++transfers_[static_cast<std::size_t>(route)];
  return {route, true};
}

void Access::check(Permission use, const Descriptor& descriptor, const Claim& claim) const {
  if (descriptor.owner < 0 || descriptor.owner >= job_size_) {
    fail(Errc::argument, "a descriptor is empty or of another job: it names rank {} of {}",
         descriptor.owner, job_size_);
  }
  if (!allows(descriptor.permission, use)) {
    throw refusal(Verdict::forbidden, use, descriptor.owner, claim);
  }
}

Entry& Access::own_entry(Permission use, const Claim& claim) {
  Entry* const entry = exposures_.find(claim.id);
  const Verdict verdict = entry != nullptr ? entry->judge(use, claim) : Verdict::unknown;
  if (verdict != Verdict::granted) throw refusal(verdict, use, site_.self, claim);
  return *entry;
}

std::optional<Route> Access::copy_in_node(Partner& partner, Permission use, const Descriptor& there,
                                          const View& here, bool spare_the_kernel) {
  Guard* const guard = guards_->find(there);
  if (guard == nullptr) throw refusal(Verdict::unknown, use, there.owner, claim_of(there));
  Verdict verdict = Verdict::granted;
  std::optional<Route> route;
  if (!guard->enter(there.id) || guard->owner != there.owner) {
    verdict = Verdict::unknown;
  } else if (!allows(guard->permission, use)) {
    verdict = Verdict::forbidden;
  } else if (!lies_within(there.offset, there.length, guard->size)) {
    verdict = Verdict::out_of_range;
  } else if (std::byte* const start = guards_->map(*guard)) {
    copy_in_process(use, View::of(start + there.offset, there.length), here);
    route = Route::mapped;
  } else if (!spare_the_kernel &&
             copy_by_kernel(partner.link, use, guard->address + there.offset, here)) {
    route = Route::cross_memory;
  }
  if (guard->leave(there.id)) send(partner, {header_of(Verb::nudge, 0)});
  if (verdict != Verdict::granted) throw refusal(verdict, use, there.owner, claim_of(there));
  return route;
}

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
         (partner.overtakable == 0 || partner.waiting.front()->use != Permission::signal)) {
    launch(partner, *partner.waiting.pop());
    moved = true;
  }
  return moved;
}

void Access::launch(Partner& partner, Operation& operation) {
  if (operation.route == Route::packets) return use_packets(partner, operation);
  set_overtakable(partner, operation, true);
  if (operation.keying == Keying::carried) return use_network(partner, operation);
  operation.state = Operation::State::wants_key;
  const bool reads = operation.use == Permission::read;
  const Verb verb = reads ? Verb::borrow_to_read : Verb::borrow_to_write;
  operation.parcel = send(partner, {header_of(verb, operation.ticket, true), operation.claim});
}

void Access::use_network(Partner& partner, Operation& operation) {
  operation.state = Operation::State::local;
  const RemoteMemory& start = operation.registered;
  const bool has_started = partner.link.start(
      {.direction = operation.use == Permission::read ? Direction::read : Direction::write,
       .remote = {start.address + operation.claim.offset, start.key},
       .local = {operation.local.base, operation.local.size},
       .observer = this,
       .label = operation.ticket});
  if (!has_started) after_network(partner, operation, false);
}

void Access::on_transferred(std::uint32_t label, bool succeeded) {
  Operation& operation = operations_[label];
  after_network(partner_of(operation.owner), operation, succeeded);
}

// After a failure, the owner either serves the packets or says what is wrong.
void Access::after_network(Partner& partner, Operation& operation, bool succeeded) {
  if (operation.keying == Keying::lent) {
    send(partner,
         {.header = header_of(Verb::give_back, operation.ticket), .ends_operation = succeeded});
  } else if (succeeded) {
    end(partner, operation, Verdict::granted);
  }
  if (!succeeded) use_packets(partner, operation);
}

void Access::use_packets(Partner& partner, Operation& operation) {
  using State = Operation::State;
  const bool reads = operation.use == Permission::read;
  const bool writes = operation.use == Permission::write;
  const bool is_awaited = operation.until == Until::applied;
  operation.route = Route::packets;
  operation.state = reads        ? State::wants_contents
                    : is_awaited ? State::wants_verdict
                                 : State::local;
  set_overtakable(partner, operation, reads);
  const Verb verb = reads ? Verb::get : writes ? Verb::put : Verb::signal;
  operation.parcel = send(partner,
                          {.header = header_of(verb, operation.ticket, is_awaited),
                           .claim = operation.claim,
                           .data = writes ? operation.local : View{},
                           .ends_operation = !is_awaited},
                          operation.is_starting && operation.is_followed);
}

bool Access::expects(const Partner& partner, const Header& header) const {
  using State = Operation::State;
  if (ticket_in(header) >= operations_.size()) return false;
  const Operation& operation = operations_[ticket_in(header)];
  const State state = operation.state;
  if (operation.owner != partner.process) return false;
  // A put must not end while the courier still reads its memory.
  if (partner.courier.is_posting(operation.parcel)) return false;
  if (verb_in(header) == Verb::key) return state == State::wants_key;
  if (verb_in(header) == Verb::contents) return state == State::wants_contents;
  if (header.envelope.tag > static_cast<std::uint64_t>(Verdict::unregistered)) return false;
  if (verdict_in(header) == Verdict::granted) return state == State::wants_verdict;
  if (verdict_in(header) == Verdict::unregistered) return state == State::wants_key;
  return state == State::wants_key || state == State::wants_contents ||
         state == State::wants_verdict;
}

void Access::on_reply(Partner& partner, const Header& header, std::span<const std::byte> payload) {
  Operation& operation = operations_[ticket_in(header)];
  if (verb_in(header) == Verb::key) {
    const Claim key = claim_in(payload);
    operation.registered = {key.offset, key.id};
    use_network(partner, operation);
  } else if (verb_in(header) == Verb::contents) {
    partner.inflow = {.opening = header, .target = operation.local, .left = operation.local.size};
    if (operation.local.size == 0) end(partner, operation, Verdict::granted);
  } else if (verdict_in(header) == Verdict::unregistered) {
    use_packets(partner, operation);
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
  if (verdict == Verdict::granted && operation.use != Permission::signal) {
    count_transfer(operation.route);
  }
  if (!operation.is_starting) ended_.push(&operation);
}

void Access::report(Operation& operation) {
  Ended ended{operation.label, operation.route};
  if (operation.verdict != Verdict::granted) {
    ended.error = std::make_exception_ptr(
        refusal(operation.verdict, operation.use, operation.owner, operation.claim));
  }
  operation.state = Operation::State::unused;
  spare_tickets_.push_back(operation.ticket);
  operation.observer->on_ended(ended);
}

}  // namespace weft::impl::remote
