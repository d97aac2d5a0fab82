// Moves packets: checks those that arrive, hands them on, and posts those that wait.
#include "remote/access.hpp"

#include <algorithm>
#include <utility>

namespace weft::impl::remote {

Access::Access(Transport& transport, LinkSource& links, int job_size, const Site& site)
    : transport_{transport}, links_{links}, job_size_{job_size}, site_{site} {
  if (site.shares_memory && site.node->members().size() > 1)
    guards_ = std::make_unique<Guards>(*site.node);
}

Access::Partner& Access::partner_of(Process process) {
  if (const auto known = partners_.find(process); known != partners_.end()) [[likely]] {
    return known->second;
  }
  const bool is_in_node = guards_ && site_.node->members().contains(process);
  return partners_
      .emplace(process,
               Partner{process, links_.link_with(process), transport_.limits(process), is_in_node})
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
  if (payload.size() != (carries_claim(verb) ? sizeof(Claim) : 0)) return false;
  if (verb == Verb::verdict) return expects(partner, header);
  if (partner.inflow.left != 0) return false;
  if (verb == Verb::key || verb == Verb::contents) return expects(partner, header);
  if (verb == Verb::give_back) {
    return std::ranges::find(partner.loans, ticket_in(header), &Loan::ticket) !=
           partner.loans.end();
  }
  return carries_claim(verb) || verb == Verb::nudge;
}

void Access::deliver(Process from, const Header& header, std::span<const std::byte> payload) {
  Partner& partner = partner_of(from);
  switch (verb_in(header)) {
    case Verb::put:
    case Verb::get:
    case Verb::signal:
    case Verb::borrow_to_read:
    case Verb::borrow_to_write:
      return on_claim(partner, header, claim_in(payload));
    case Verb::key:
    case Verb::contents:
    case Verb::verdict:
      return on_reply(partner, header, payload);
    case Verb::give_back:
      return end_loan(partner, ticket_in(header));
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
  end(partner, operations_[ticket_in(inflow.opening)], Verdict::granted);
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
    if (parcel.entry != nullptr) exposures_.release(*parcel.entry);
    if (!parcel.ends_operation) continue;
    end(partner, operations_[ticket_in(parcel.header)], Verdict::granted);
  }
  return moved;
}

bool Access::poll() {
  bool moved = !ended_.empty();
  std::erase_if(busy_, [&](Partner* partner) {
    moved |= flush(*partner);
    moved |= launch_waiting(*partner);
    partner->is_listed_as_busy = !partner->courier.is_empty();
    return !partner->is_listed_as_busy;
  });
  // Observers are called only from here, where what they start disturbs nothing.
  while (!ended_.empty()) report(*ended_.pop());
  return moved;
}

}  // namespace weft::impl::remote
