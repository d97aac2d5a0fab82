// Moves packets: checks those that arrive, hands them on, and posts those that wait.
#include "remote/access.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::impl::remote {

Access::Access(Transport& transport, LinkSource& links, int job_size, const Site& site)
    : transport_{transport}, links_{links}, job_size_{job_size}, site_{site} {
  if (site.shares_memory && !site.expects_losses && site.node->members().size() > 1)
    guards_ = std::make_unique<Guards>(*site.node);
}

Access::Partner& Access::partner_of(Process process) {
  if (const auto known = partners_.find(process); known != partners_.end()) [[likely]] {
    return known->second;
  }
  const bool is_in_node = site_.shares_memory && site_.node->members().contains(process);
  return partners_
      .emplace(process, Partner{process,
                                links_.link_with(process),
                                transport_.limits(process),
                                is_in_node,
                                {*this, process}})
      .first->second;
}

// A claim is admitted whatever it says, so that its origin hears why it is refused.
bool Access::admits(Process from, const Header& header, std::span<const std::byte> payload) {
  const Partner& partner = partner_of(from);
  const Verb verb = verb_in(header);
  if (verb == Verb::data) {
    return !payload.empty() && payload.size() <= partner.inflow.left &&
           ticket_in(header) == ticket_in(partner.inflow.opening);
  }
  if (payload.size() != body_size_of(verb)) return false;
  if (verb == Verb::verdict) return expects(partner, header);
  if (partner.inflow.left != 0) return false;
  if (verb == Verb::key || verb == Verb::contents || verb == Verb::fetched) {
    return expects(partner, header);
  }
  const auto has_ticket = [&](const Use& use) { return use.ticket == ticket_in(header); };
  if (verb == Verb::give_back) return std::ranges::any_of(partner.loans, has_ticket);
  if (payload.empty()) return verb == Verb::nudge;
  const Body body = read_body(payload);
  if (verb == Verb::update) return std::bit_cast<Update>(body.rider).suits(body.claim.length);
  if (verb == Verb::letter) return body.claim.length != 0 && body.claim.length <= longest_letter;
  return verb != Verb::was_read && verb != Verb::was_written;  // those stay within a node
}

void Access::deliver(Process from, const Header& header, std::span<const std::byte> payload) {
  Partner& partner = partner_of(from);
  switch (verb_in(header)) {
    case Verb::push:
    case Verb::update:
    case Verb::put:
    case Verb::get:
    case Verb::signal:
    case Verb::borrow_to_read:
    case Verb::borrow_to_write:
      return on_claim(partner, header, read_body(payload));
    case Verb::was_read:
      return on_told(Permission::read, read_body(payload).claim);
    case Verb::was_written:
      return on_told(Permission::write, read_body(payload).claim);
    case Verb::letter:
      return begin_letter(partner, header, read_body(payload).claim.length);
    case Verb::key:
    case Verb::contents:
    case Verb::fetched:
    case Verb::verdict:
      return on_reply(partner, header, payload);
    case Verb::give_back:
      return end_loan(partner, ticket_in(header), header.envelope.tag != 0);
    case Verb::data:
      return on_data(partner, payload);
    case Verb::nudge:
      return;
  }
}

void Access::on_data(Partner& partner, std::span<const std::byte> payload) {
  Inflow& inflow = partner.inflow;
  const bool is_put = verb_in(inflow.opening) == Verb::put;
  if (!is_put || (inflow.entry != nullptr && inflow.entry->state != Entry::State::dropped)) {
    copy(inflow.target.part(inflow.target.size - inflow.left, payload.size()),
         View::of(payload.data(), payload.size()));
  }
  inflow.left -= payload.size();
  if (inflow.left != 0) return;
  if (is_put) return end_put(partner);
  if (verb_in(inflow.opening) == Verb::letter) return end_letter(partner);
  end(partner, operations_[ticket_in(inflow.opening)], Verdict::granted);
}

void Access::begin_letter(Partner& partner, const Header& header, std::size_t size) {
  partner.letter.resize(size);
  partner.inflow = {
      .opening = header, .target = View::of(partner.letter.data(), size), .left = size};
}

void Access::end_letter(Partner& partner) {
  const Header& opening = partner.inflow.opening;
  if (letter_box_ != nullptr) letters_.push({partner.process, std::exchange(partner.letter, {})});
  if (!wants_verdict(opening)) return;
  send(partner, {verdict_for(ticket_in(opening),
                             letter_box_ != nullptr ? Verdict::granted : Verdict::unknown)});
}

std::uint64_t Access::send(Partner& partner, const Parcel& parcel, bool is_followed) {
  const bool has_room = partner.is_held || !partner.courier.has_backlog();
  const std::uint64_t number = partner.courier.add(parcel);
  partner.is_held = has_room && is_followed;
  if (has_room && !is_followed) flush(partner);
  if (!partner.courier.is_empty()) mark_busy(partner);
  return number;
}

void Access::mark_busy(Partner& partner) {
  if (!std::exchange(partner.is_listed_as_busy, true)) busy_.push_back(&partner);
}

bool Access::flush(Partner& partner) {
  partner.is_held = false;
  const bool moved = partner.courier.flush(gone_);
  while (!gone_.empty()) {
    const Parcel parcel = gone_.pop();
    if (verb_in(parcel.header) == Verb::contents) {
      note_use(*parcel.entry, Permission::read, parcel.body.claim);
    }
    if (parcel.entry != nullptr) exposures_.release(*parcel.entry);
    if (!parcel.ends_operation) continue;
    end(partner, operations_[ticket_in(parcel.header)], Verdict::granted);
  }
  return moved;
}

void Access::drop_parcels(Partner& partner) {
  for (partner.courier.give_up(gone_); !gone_.empty();) {
    if (Entry* const entry = gone_.pop().entry) exposures_.release(*entry);
  }
}

void Access::lose(Process process) {
  Partner& partner = partner_of(process);
  partner.is_lost = true;
  drop_parcels(partner);
  partner.waiting = {};
  while (!partner.loans.empty()) end_loan(partner, partner.loans.back().ticket, false);
  const Inflow inflow = std::exchange(partner.inflow, {});
  if (inflow.left != 0 && inflow.entry != nullptr) exposures_.release(*inflow.entry);
  for (Operation& operation : operations_) {
    const bool is_open =
        operation.state != Operation::State::unused && operation.state != Operation::State::ended;
    if (is_open && operation.owner == process) end(partner, operation, Verdict::lost);
  }
}

bool Access::poll() {
  bool moved = false;
  std::erase_if(busy_, [&](Partner* partner) {
    moved |= flush(*partner);
    moved |= launch_waiting(*partner);
    partner->is_listed_as_busy = !partner->courier.is_empty();
    return !partner->is_listed_as_busy;
  });
  // Observers are called only from here, where what they start disturbs nothing.
  for (;; moved = true) {
    if (!witnessed_.empty()) {
      report(witnessed_.pop());
    } else if (!ended_.empty()) {
      report(*ended_.pop());
    } else if (!letters_.empty()) {
      const Letter letter = letters_.pop();
      letter_box_->on_letter(letter.from, letter.bytes);
    } else {
      return moved;
    }
  }
}

}  // namespace weft::impl::remote
