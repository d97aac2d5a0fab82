// How the side that has exposed memory answers the origins' packets.
#include <algorithm>
#include <bit>

#include "remote/access.hpp"

namespace weft::impl::remote {
namespace {

Permission use_of(Verb verb, const Body& body) {
  if (verb == Verb::signal) return Permission::signal;
  if (verb == Verb::update) return std::bit_cast<Update>(body.rider).use();
  return verb == Verb::put || verb == Verb::borrow_to_write ? Permission::write : Permission::read;
}

}  // namespace

void Access::raise(Entry& entry, const Claim& claim) {
  Counter& counter = entry.terms.counters[claim.offset];
  if (counter.load(std::memory_order_relaxed) >= claim.length) return;
  counter.store(claim.length, std::memory_order_release);
  if (entry.terms.observer != nullptr) entry.terms.observer->on_signal(claim.offset);
}

void Access::on_claim(Partner& partner, const Header& header, const Body& body) {
  const Verb verb = verb_in(header);
  const Ticket ticket = ticket_in(header);
  const Claim& claim = body.claim;
  const Permission use = use_of(verb, body);
  Entry* const entry = exposures_.find(claim.id);
  const Verdict verdict = entry != nullptr ? entry->judge(use, claim) : Verdict::unknown;
  if (verb == Verb::put) {
    partner.inflow = {.opening = header, .left = claim.length, .claim = claim, .verdict = verdict};
    if (verdict == Verdict::granted) {
      partner.inflow.target = entry->memory.part(claim.offset, claim.length);
      partner.inflow.entry = entry;
      ++entry->holds;
    }
    if (claim.length == 0) end_put(partner);
  } else if (verdict != Verdict::granted) {
    if (wants_verdict(header)) send(partner, {verdict_for(ticket, verdict)});
  } else if (verb == Verb::signal) {
    if (wants_verdict(header)) answer(partner, *entry, {verdict_for(ticket, verdict)});
    raise(*entry, claim);
  } else if (verb == Verb::update) {
    answer_update(partner, ticket, *entry, body);
  } else if (verb == Verb::get) {
    send_contents(partner, {ticket, entry, use, claim});
  } else if (verb == Verb::push) {
    push(partner, {ticket, entry, use, claim}, {body.rider[0], body.rider[1]});
  } else {
    lend_key(partner, {ticket, entry, use, claim});
  }
}

void Access::end_put(Partner& partner) {
  const Inflow& inflow = partner.inflow;
  Entry* const entry = inflow.entry;
  const bool was_cut = entry != nullptr && entry->state == Entry::State::dropped;
  if (entry != nullptr) note_use(*entry, Permission::write, inflow.claim);
  if (wants_verdict(inflow.opening)) {
    // The parcel takes over the hold.
    send(partner, {.header = verdict_for(ticket_in(inflow.opening),
                                         was_cut ? Verdict::unknown : inflow.verdict),
                   .entry = entry});
  } else if (entry != nullptr) {
    exposures_.release(*entry);
  }
}

void Access::answer_update(Partner& partner, Ticket ticket, Entry& entry, const Body& body) {
  const Claim& claim = body.claim;
  if (!entry.can_update(claim)) {
    return answer(partner, entry, {verdict_for(ticket, Verdict::misaligned)});
  }
  const std::uint64_t before =
      std::bit_cast<Update>(body.rider).apply_to(entry.memory.base + claim.offset, claim.length);
  answer(partner, entry, {header_of(Verb::fetched, ticket, before)});
}

void Access::send_contents(Partner& partner, const Use& read) {
  answer(partner, *read.entry,
         {.header = header_of(Verb::contents, read.ticket),
          .body = {read.claim},
          .data = read.entry->memory.part(read.claim.offset, read.claim.length)});
}

void Access::lend_key(Partner& partner, const Use& loan) {
  Entry& entry = *loan.entry;
  register_for_use(entry);
  if (!entry.has_key()) {
    return answer(partner, entry, {verdict_for(loan.ticket, Verdict::unregistered)});
  }
  partner.loans.push_back(loan);
  ++entry.holds;
  ++entry.loans;
  const RemoteMemory where = entry.registration->where();
  answer(partner, entry, {header_of(Verb::key, loan.ticket), {{where.key, where.address}}});
}

Access::Use Access::take_use(std::vector<Use>& uses, Ticket ticket) {
  const auto found = std::ranges::find(uses, ticket, &Use::ticket);
  const Use use = std::exchange(*found, uses.back());
  uses.pop_back();
  return use;
}

void Access::end_loan(Partner& partner, Ticket ticket, bool was_used) {
  const Use loan = take_use(partner.loans, ticket);
  --loan.entry->loans;
  end_use_of_key(*loan.entry);
  if (was_used) note_use(*loan.entry, loan.use, loan.claim);
  exposures_.release(*loan.entry);
}

void Access::push(Partner& partner, const Use& read, const RemoteMemory& to) {
  const Local from{read.entry->memory.part(read.claim.offset, read.claim.length), read.entry};
  if (!from.memory.is_contiguous() || from.memory.size == 0 ||
      !partner.link.start({.direction = Direction::write,
                           .remote = to,
                           .local = from.bytes(),
                           .observer = &partner.push_observer,
                           .label = read.ticket,
                           .may_register = from.may_register()})) {
    return send_contents(partner, read);
  }
  partner.pushes.push_back(read);
  ++read.entry->holds;
}

void Access::PushObserver::on_transferred(std::uint32_t label, bool succeeded) {
  access.end_push(access.partner_of(process), label, succeeded);
}

void Access::end_push(Partner& partner, Ticket ticket, bool succeeded) {
  const Use read = take_use(partner.pushes, ticket);
  if (read.entry->state == Entry::State::dropped) {
    send(partner, {verdict_for(ticket, Verdict::unknown)});
  } else if (succeeded) {
    note_use(*read.entry, read.use, read.claim);
    answer(partner, *read.entry, {verdict_for(ticket, Verdict::granted)});
  } else {
    send_contents(partner, read);
  }
  exposures_.release(*read.entry);
}

void Access::on_told(Permission use, const Claim& claim) {
  if (Entry* const entry = exposures_.find_held(claim.id)) {
    note_use(*entry, use, claim);
    --entry->place.guard->untold;
  }
}

void Access::note_use(Entry& entry, Permission use, const Claim& claim) {
  if (entry.terms.witness == nullptr) return;
  ++entry.holds;
  witnessed_.push({.entry = &entry, .use = use, .claim = claim});
}

void Access::report(const Use& use) {
  Witness* const witness =
      use.entry->state != Entry::State::dropped ? use.entry->terms.witness : nullptr;
  exposures_.release(*use.entry);
  if (witness != nullptr) witness->on_used(use.use, use.claim);
}

void Access::answer(Partner& partner, Entry& entry, Parcel parcel) {
  parcel.entry = &entry;
  ++entry.holds;
  send(partner, parcel);
}

}  // namespace weft::impl::remote
