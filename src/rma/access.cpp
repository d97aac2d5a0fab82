#include "rma/access.hpp"

#include <bit>

#include "base/error.hpp"

namespace weft::impl::rma {

/// Runs `action` on the target's region, if that is in this node. A reference is held meanwhile, so
/// that the target cannot withdraw. Throws if the region or the action refuses.
template <class Action>
void Access::with_shared_region(const Endpoint& target, Permission use, const Descriptor& there,
                                const Action& action) {
  if (!target.is_in_node() || there.shared_region == 0 || regions_.shared() == nullptr) return;
  if (!processes().is_own(target.peer())) return;  // its job numbers the processes differently
  SharedRegions& shared = *regions_.shared();
  SharedRegion* const region = shared.find(there);
  if (region == nullptr) throw refusal(Ack::unknown, use, there.owner, there.range());
  Ack ack{};
  shared.note_use_of(there.shared_region);
  if (!region->enter(there.id) || region->owner != there.owner) {
    ack = Ack::unknown;
  } else if (!allows(region->permission, use)) {
    ack = Ack::forbidden;
  } else if (!lies_within(there.offset, there.length, region->size)) {
    ack = Ack::out_of_range;
  } else {
    ack = action(*region);
  }
  if (region->leave(there.id)) wake(there.owner);
  shared.note_use_of(0);
  if (ack != Ack::granted) throw refusal(ack, use, there.owner, there.range());
}

Exposed Access::expose(const View& memory, const RegionOptions& options) {
  Region& region = regions_.add(memory, options);
  Exposed exposed{*this, region};
  if (options.registering == Registering::now) regions_.register_memory(region);
  return exposed;
}

Started Access::put(const Descriptor& to, const View& from, const Notification& notification) {
  return transfer(Permission::write, to, {from}, notification);
}

Started Access::get(const View& to, const Descriptor& from, const Notification& notification) {
  return transfer(Permission::read, from, {to}, notification.at(Until::applied));
}

Started Access::copy_between(const Descriptor& to, const Descriptor& from,
                             const Notification& notification) {
  const bool reads = to.owner == site().self;
  const Descriptor& own = reads ? to : from;
  const Permission own_use = reads ? Permission::write : Permission::read;
  check(own_use, own, own.range());
  Region& region = own_region(own_use, own.range());
  return transfer(opposite(own_use), reads ? from : to,
                  {region.memory.part(own.offset, own.length), &region, own.offset},
                  notification.at(Until::applied));
}

Started Access::signal(const Descriptor& to, std::size_t counter, std::uint64_t value,
                       const Notification& notification) {
  const RemoteRange signal{to.id, counter, value};
  check(Permission::signal, to, signal);
  if (to.owner != site().self) {
    return origin_.start(
        endpoints_[to.owner],
        {.kind = PacketKind::rma_signal, .use = Permission::signal, .body = {signal}},
        notification);
  }
  own_region(Permission::signal, signal).raise(signal);
  wake(site().self);
  return {Route::own_process, true};
}

Started Access::update(const Descriptor& at, Update update, const Notification& notification) {
  check(update.use(), at, at.range());
  if (at.owner == site().self) {
    const Region& region = own_region(update.use(), at.range());
    if (!region.can_update(at.range())) {
      throw refusal(Ack::misaligned, update.use(), at.owner, at.range());
    }
    const std::uint64_t before = update.apply_to(region.memory.base + at.offset, at.length);
    if (region.options.updates_wake) wake(site().self);
    return {Route::own_process, true, before};
  }
  Endpoint& target = endpoints_[at.owner];
  std::optional<std::uint64_t> before;
  with_shared_region(target, update.use(), at, [&](const SharedRegion& region) {
    const RemoteBuffer value = region.buffer + at.offset;
    if (!is_aligned(value.memory.address, at.length)) return Ack::misaligned;
    if (std::byte* const place = endpoints_.router().map(target, value, at.length)) {
      before = update.apply_to(place, at.length);
      if (region.updates_wake) wake(at.owner);
    }
    return Ack::granted;
  });
  if (before) return {Route::mapped, true, *before};
  update.atomic.float_modes = own_float_modes();
  return origin_.start(target,
                       {.kind = PacketKind::rma_atomic,
                        .use = update.use(),
                        .body = {at.range(), std::bit_cast<Operand>(update)}},
                       notification.at(Until::applied));
}

Started Access::transfer(Permission use, const Descriptor& there, const Local& here,
                         const Notification& notification) {
  const View& memory = here.memory;
  check(use, there, there.range());
  if (memory.size != there.length) {
    fail(Errc::count, "a transfer has {} bytes here, but {} in the buffer of rank {}", memory.size,
         there.length, there.owner);
  }
  const bool reads = use == Permission::read;
  if (there.owner == site().self) {
    Region& region = own_region(use, there.range());
    const View exposed = region.memory.part(there.offset, there.length);
    reads ? move_bytes(memory, exposed) : move_bytes(exposed, memory);
    regions_.note_access(region, use, there.range());
    return origin_.end_transfer(Route::own_process, use, here);
  }

  Endpoint& target = endpoints_[there.owner];
  Operation wanted{.kind = reads ? PacketKind::rma_get : PacketKind::rma_put,
                   .use = use,
                   .keying = there.keying,
                   .body = {there.range()},
                   .registered = there.registered,
                   .local = here};
  // One packet that needs no reply costs less than a system call or a network's acknowledgement.
  const bool is_short =
      notification.until == Until::sent && memory.size < target.limits().inject_below;
  bool must_tell = false;
  with_shared_region(target, use, there, [&](SharedRegion& region) {
    wanted.route = endpoints_.router().transfer(
        target, {.direction = reads ? Direction::read : Direction::write,
                 .local = memory,
                 .remote = region.buffer + there.offset,
                 .may_use_cma = !is_short});
    must_tell = wanted.route != Route::packets && region.wants_reports;
    if (must_tell) ++region.untold;
    return Ack::granted;
  });
  if (must_tell) {
    wanted.kind = reads ? PacketKind::rma_was_read : PacketKind::rma_was_written;
    return origin_.start(target, wanted, notification.at(Until::sent));
  }
  if (wanted.route != Route::packets) return origin_.end_transfer(wanted.route, use, here);
  // Requesting a key takes as long as sending a packet's worth.
  const bool has_key = there.keying == Keying::carried ||
                       (there.keying == Keying::on_request && memory.size > target.limits().eager);
  if (has_key && !target.is_in_node() && !is_short && memory.size != 0 && memory.is_contiguous()) {
    wanted.route = Route::rdma;
  }
  return origin_.start(target, wanted, notification);
}

void Access::check(Permission use, const Descriptor& descriptor, const RemoteRange& range) const {
  if (descriptor.owner < 0 || descriptor.owner >= processes().size()) {
    fail(Errc::argument, "a descriptor is empty or of another job: it names rank {} of {}",
         descriptor.owner, processes().size());
  }
  if (!allows(descriptor.permission, use)) {
    throw refusal(Ack::forbidden, use, descriptor.owner, range);
  }
}

Region& Access::own_region(Permission use, const RemoteRange& range) {
  const auto [region, ack] = regions_.look_up(use, range);
  if (region == nullptr) throw refusal(ack, use, site().self, range);
  return *region;
}

void Access::wake(Process process) const {
  if (site().node != nullptr) site().node->member(process).doorbell.ring_in_order();
}

// Handlers and observers are called only from here, where what they start disturbs nothing. A
// region's handler hears of a transfer before the operation's observer does.
void Access::run_deferred() {
  do {
    origin_.launch_unblocked();
  } while (regions_.report_next() || origin_.report_next());
}

}  // namespace weft::impl::rma
