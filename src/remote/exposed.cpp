// An exposure's life at its owner: opening, registering and withdrawing it.
#include <sched.h>

#include "remote/access.hpp"

namespace weft::impl::remote {
namespace {

bool is_one_piece(const View& memory) { return memory.is_contiguous() && memory.size != 0; }

}  // namespace

Exposed Access::expose(const View& memory, const Terms& terms) {
  Entry& entry = exposures_.add(memory, terms);
  Exposed exposed{*this, entry};
  if (guards_ && is_one_piece(memory)) {
    if (entry.place.guard == nullptr) entry.place = guards_->add();
    Guard& guard = *entry.place.guard;
    guard.is_witnessed = terms.witness != nullptr;
    guard.updates_wake = terms.updates_wake;
    guard.untold = 0;
    guards_->open(guard, entry.id, {memory.base, memory.size}, terms.permission);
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
  } else if (terms.registering == Registering::on_first_use || !terms.outlives_transfers) {
    descriptor.keying = Keying::lent;
  }
  return descriptor;
}

bool Exposed::is_registered() const { return entry_->has_key(); }

bool Exposed::register_now() {
  return access().register_memory(*entry_) || !access().transport_.registers_memory() ||
         !is_one_piece(entry_->memory);
}

void Exposed::deregister() { entry_->deregister(); }

void Exposed::set_mode(Registering registering, bool deregisters) {
  entry_->terms.registering = registering;
  entry_->terms.deregisters = deregisters;
}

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
  entry.is_deregistering = false;
  return entry.registration != nullptr;
}

void Access::register_for_use(Entry& entry) {
  if (entry.terms.registering == Registering::on_first_use) register_memory(entry);
}

void Access::end_use_of_key(Entry& entry) {
  if (entry.terms.deregisters || entry.is_deregistering) entry.deregister();
}

void Access::drop(Entry& entry) {
  entry.close();
  // Such a copy ends by itself, and the context that is held here must not be polled.
  while (entry.is_being_copied()) ::sched_yield();
  if (entry.holds != 0) {
    for (auto& [process, partner] : partners_) {
      for (const Ticket ticket : partner.courier.recall(entry)) end_loan(partner, ticket, false);
    }
  }
  exposures_.drop(entry);
}

}  // namespace weft::impl::remote
