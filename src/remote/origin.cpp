// The calls of the side that transfers, updates and signals: their checks and their routes.
#include <bit>

#include "base/error.hpp"
#include "remote/access.hpp"

namespace weft::impl::remote {

Started Access::put(const Descriptor& to, const View& from, const Notice& notice) {
  return transfer(Permission::write, to, {from}, notice);
}

Started Access::get(const View& to, const Descriptor& from, const Notice& notice) {
  return transfer(Permission::read, from, {to}, {notice.observer, notice.label, Until::applied});
}

Started Access::copy_between(const Descriptor& to, const Descriptor& from, const Notice& notice) {
  const bool reads = to.owner == site_.self;
  const Descriptor& own = reads ? to : from;
  const Permission own_use = reads ? Permission::write : Permission::read;
  check(own_use, own, own.claim());
  Entry& entry = own_entry(own_use, own.claim());
  return transfer(opposite(own_use), reads ? from : to,
                  {entry.memory.part(own.offset, own.length), &entry, own.offset},
                  {notice.observer, notice.label, Until::applied});
}

Started Access::signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                       const Notice& notice) {
  const Claim claim{to.id, counter, value};
  check(Permission::signal, to, claim);
  if (to.owner != site_.self) {
    return start(partner_of(to.owner),
                 {.verb = Verb::signal, .use = Permission::signal, .claim = claim}, notice);
  }
  raise(own_entry(Permission::signal, claim), claim);
  wake(site_.self);
  return {Route::own_process, true};
}

Started Access::update(const Descriptor& at, const Update& update, const Notice& notice) {
  check(update.use(), at, at.claim());
  if (at.owner == site_.self) {
    Entry& entry = own_entry(update.use(), at.claim());
    if (!entry.can_update(at.claim())) {
      throw refusal(Verdict::misaligned, update.use(), at.owner, at.claim());
    }
    const std::uint64_t before = update.apply_to(entry.memory.base + at.offset, at.length);
    if (entry.terms.updates_wake) wake(site_.self);
    return {Route::own_process, true, before};
  }
  Partner& partner = partner_of(at.owner);
  if (partner.is_in_node && at.guard != 0) {
    if (const auto before = update_in_node(partner, at, update)) {
      return {Route::mapped, true, *before};
    }
  }
  return start(partner,
               {.verb = Verb::update,
                .use = update.use(),
                .claim = at.claim(),
                .rider = std::bit_cast<Rider>(update)},
               {notice.observer, notice.label, Until::applied});
}

Started Access::send_letter(Process to, std::span<const std::byte> letter, const Notice& notice) {
  if (to == site_.self) {
    letters_.push({to, {letter.begin(), letter.end()}});
    return {Route::own_process, true};
  }
  return start(partner_of(to),
               {.verb = Verb::letter,
                .claim = {.length = letter.size()},
                .local = {View::of(letter.data(), letter.size())}},
               notice);
}

Started Access::transfer(Permission use, const Descriptor& there, const Local& here,
                         const Notice& notice) {
  const View& memory = here.memory;
  check(use, there, there.claim());
  if (memory.size != there.length) {
    fail(Errc::count, "a transfer has {} bytes here, but {} in the buffer of rank {}", memory.size,
         there.length, there.owner);
  }
  if (there.owner == site_.self) {
    Entry& entry = own_entry(use, there.claim());
    copy_in_process(use, entry.memory.part(there.offset, there.length), memory);
    note_use(entry, use, there.claim());
    return end_at_once(Route::own_process, use, here);
  }

  Partner& partner = partner_of(there.owner);
  const bool reads = use == Permission::read;
  Operation wanted{.verb = reads ? Verb::get : Verb::put,
                   .use = use,
                   .keying = there.keying,
                   .claim = there.claim(),
                   .registered = there.registered,
                   .local = here};
  // One packet that needs no answer costs less than a system call or a network's acknowledgement.
  const bool is_short = notice.until == Until::sent && memory.size <= partner.limits.instant;
  if (partner.is_in_node && there.guard != 0) {
    if (const auto copied = copy_in_node(partner, use, there, memory, is_short)) {
      if (!copied->must_tell) return end_at_once(copied->route, use, here);
      wanted.verb = reads ? Verb::was_read : Verb::was_written;
      wanted.route = copied->route;
      return start(partner, wanted, {notice.observer, notice.label, Until::sent});
    }
  }
  // Borrowing a key takes as long as sending a packet's worth.
  const bool has_key = there.keying == Keying::carried ||
                       (there.keying == Keying::lent && memory.size > partner.limits.eager);
  if (has_key && !partner.is_in_node && !is_short && memory.size != 0 && memory.is_contiguous()) {
    wanted.route = Route::network;
  }
  return start(partner, wanted, notice);
}

Started Access::end_at_once(Route route, Permission use, const Local& here) {
  ++transfers_[static_cast<std::size_t>(route)];
  if (here.entry != nullptr) note_use(*here.entry, opposite(use), here.claim());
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

}  // namespace weft::impl::remote
