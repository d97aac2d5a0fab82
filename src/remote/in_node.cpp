// What an origin does by itself to the memory of a process in its node.
#include <cstring>

#include "remote/access.hpp"

namespace weft::impl::remote {
namespace {

// Every page that is touched through a mapping counts toward this process's resident memory too,
// by which batch systems end jobs. From this length on the kernel copies from the file instead.
constexpr std::size_t too_long_to_map = 64 << 20;

bool copy_by_kernel(Link& link, Permission use, RemoteAddress there, const View& here) {
  if (!here.is_contiguous() || !link.reaches_memory()) return false;
  const std::span<std::byte> bytes{here.base, here.size};
  return use == Permission::read ? link.read(there, bytes) : link.write(there, bytes);
}

bool copy_by_file(const SharedFile& file, Permission use, const Guard& guard, std::size_t offset,
                  const View& here) {
  if (guard.home.size == 0 || !here.is_contiguous()) return false;
  const FileOffset there = guard.home.offset + (guard.address - guard.home.address) + offset;
  const std::span<std::byte> bytes{here.base, here.size};
  return use == Permission::read ? file.read(there, bytes) : file.write(there, bytes);
}

}  // namespace

void Access::copy_in_process(Permission use, const View& there, const View& here) {
  const View& to = use == Permission::read ? here : there;
  const View& from = use == Permission::read ? there : here;
  move_bytes(to, from);
}

/// Runs `action` on the exposure's guard while the owner cannot withdraw, if its terms allow that.
/// The action may refuse too.
template <class Action>
void Access::under_guard(Partner& partner, Permission use, const Descriptor& there,
                         const Action& action) {
  Guard* const guard = guards_->find(there);
  if (guard == nullptr) throw refusal(Verdict::unknown, use, there.owner, there.claim());
  Verdict verdict{};
  if (!guard->enter(there.id) || guard->owner != there.owner) {
    verdict = Verdict::unknown;
  } else if (!allows(guard->permission, use)) {
    verdict = Verdict::forbidden;
  } else if (!lies_within(there.offset, there.length, guard->size)) {
    verdict = Verdict::out_of_range;
  } else {
    verdict = action(*guard);
  }
  if (guard->leave(there.id)) send(partner, {header_of(Verb::nudge, 0)});
  if (verdict != Verdict::granted) throw refusal(verdict, use, there.owner, there.claim());
}

std::optional<Access::Copied> Access::copy_in_node(Partner& partner, Permission use,
                                                   const Descriptor& there, const View& here,
                                                   bool spare_the_kernel) {
  std::optional<Copied> copied;
  under_guard(partner, use, there, [&](Guard& guard) {
    if (here.size >= too_long_to_map &&
        copy_by_file(site_.node->file(), use, guard, there.offset, here)) {
      copied = {Route::mapped};
    } else if (std::byte* const start = guards_->map(guard)) {
      copy_in_process(use, View::of(start + there.offset, there.length), here);
      copied = {Route::mapped};
    } else if (!spare_the_kernel &&
               copy_by_kernel(partner.link, use, guard.address + there.offset, here)) {
      copied = {Route::cross_memory};
    }
    if (copied && guard.is_witnessed) {
      copied->must_tell = true;
      ++guard.untold;
    }
    return Verdict::granted;
  });
  return copied;
}

std::optional<std::uint64_t> Access::update_in_node(Partner& partner, const Descriptor& at,
                                                    const Update& update) {
  std::optional<std::uint64_t> before;
  under_guard(partner, update.use(), at, [&](const Guard& guard) {
    if (!is_aligned(guard.address + at.offset, at.length)) return Verdict::misaligned;
    if (std::byte* const start = guards_->map(guard)) {
      before = update.apply_to(start + at.offset, at.length);
      if (guard.updates_wake) wake(at.owner);
    }
    return Verdict::granted;
  });
  return before;
}

void Access::wake(Process process) const {
  if (site_.node != nullptr) site_.node->member(process).doorbell.ring_in_order();
}

}  // namespace weft::impl::remote
