// The side that has exposed memory.
#include <sched.h>

#include <algorithm>

#include "remote/access.hpp"

namespace weft::impl::remote {
namespace {

Permission use_of(Verb verb) {
  if (verb == Verb::signal) return Permission::signal;
  return verb == Verb::get || verb == Verb::borrow_to_read ? Permission::read : Permission::write;
}

bool is_one_piece(const View& memory) { return memory.is_contiguous() && memory.size != 0; }

}  // namespace

Exposed Access::expose(const View& memory, const Terms& terms) {
  Entry& entry = exposures_.add(memory, terms);
  Exposed exposed{*this, entry};
  if (guards_ && is_one_piece(memory)) {
    if (entry.place.guard == nullptr) entry.place = guards_->add();
    guards_->open(*entry.place.guard, entry.id, {memory.base, memory.size}, terms.permission);
  }
  if (terms.registering == Registering::now) register_memory(entry);
  return exposed;
}

Descriptor Exposed::descriptor() const {
  const Entry& entry = *entry_;
  const Terms& terms = entry.terms;
  Descriptor descriptor{.id = entry.id,
                        .length = entry.memory.size,
                        .value = terms.value,
                        .owner = access().site_.self,
                        .permission = terms.permission};
  if (!is_one_piece(entry.memory)) return descriptor;
  descriptor.guard = entry.place.offset;
  if (entry.registration && terms.outlives_transfers) {
    descriptor.keying = Keying::carried;
    descriptor.registered = entry.registration->where();
  } else if (entry.registration || terms.registering == Registering::on_first_use) {
    descriptor.keying = Keying::lent;
  }
  return descriptor;
}

bool Exposed::register_now() { return access().register_memory(*entry_); }

bool Exposed::try_withdraw() {
  if (!entry_) return true;
  entry_->close();
  if (entry_->is_idle()) entry_.reset();
  return !entry_;
}

void Exposed::Drop::operator()(Entry* entry) const { access->drop(*entry); }

bool Access::register_memory(Entry& entry) {
  const bool reads = allows(entry.terms.permission, Permission::read);
  const bool writes = allows(entry.terms.permission, Permission::write);
  if (!entry.registration && is_one_piece(entry.memory) && (reads || writes)) {
    entry.registration = transport_.expose({entry.memory.base, entry.memory.size}, {reads, writes});
  }
  return entry.registration != nullptr;
}

void Access::drop(Entry& entry) {
  entry.close();
  // Such a copy ends by itself, and the context that is held here must not be polled.
  while (entry.is_being_copied()) ::sched_yield();
  if (entry.holds != 0) {
    for (auto& [process, partner] : partners_) {
      for (const Ticket ticket : partner.courier.recall(entry)) end_loan(partner, ticket);
    }
  }
  exposures_.drop(entry);
}

void Access::raise(Entry& entry, const Claim& claim) {
  Counter& counter = entry.terms.counters[claim.offset];
  if (counter.load(std::memory_order_relaxed) >= claim.length) return;
  counter.store(claim.length, std::memory_order_release);
  if (entry.terms.observer != nullptr) entry.terms.observer->on_signal(claim.offset);
}

void Access::on_claim(Partner& partner, const Header& header, const Claim& claim) {
  const Verb verb = verb_in(header);
  const Ticket ticket = ticket_in(header);
  Entry* const entry = exposures_.find(claim.id);
  const Verdict verdict = entry != nullptr ? entry->judge(use_of(verb), claim) : Verdict::unknown;
  if (verb == Verb::put) {
    partner.inflow = {.opening = header, .left = claim.length, .verdict = verdict};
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
  } else if (verb == Verb::get) {
    answer(partner, *entry,
           {.header = header_of(Verb::contents, ticket),
            .data = entry->memory.part(claim.offset, claim.length)});
  } else {
    lend_key(partner, ticket, *entry);
  }
}

void Access::end_put(Partner& partner) {
  const Inflow& inflow = partner.inflow;
  Entry* const entry = inflow.entry;
  const bool was_cut = entry != nullptr && entry->state == Entry::State::dropped;
  if (wants_verdict(inflow.opening)) {
    // The parcel takes over the hold.
    send(partner, {.header = verdict_for(ticket_in(inflow.opening),
                                         was_cut ? Verdict::unknown : inflow.verdict),
                   .entry = entry});
  } else if (entry != nullptr) {
    exposures_.release(*entry);
  }
}

void Access::lend_key(Partner& partner, Ticket ticket, Entry& entry) {
  if (entry.terms.registering == Registering::on_first_use) register_memory(entry);
  if (!entry.registration) {
    return answer(partner, entry, {verdict_for(ticket, Verdict::unregistered)});
  }
  partner.loans.push_back({ticket, &entry});
  ++entry.holds;
  const RemoteMemory where = entry.registration->where();
  answer(partner, entry, {header_of(Verb::key, ticket), {where.key, where.address}});
}

void Access::end_loan(Partner& partner, Ticket ticket) {
  const auto loan = std::ranges::find(partner.loans, ticket, &Loan::ticket);
  exposures_.release(*loan->entry);
  *loan = partner.loans.back();
  partner.loans.pop_back();
}

void Access::answer(Partner& partner, Entry& entry, Parcel parcel) {
  parcel.entry = &entry;
  ++entry.holds;
  send(partner, parcel);
}

}  // namespace weft::impl::remote
