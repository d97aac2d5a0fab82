#include "rma/in_node.hpp"

namespace weft::impl::rma {
namespace {

// Every page that is touched through a mapping counts toward this process's resident memory too,
// by which batch systems end jobs. From this length on the kernel copies from the file instead.
constexpr std::size_t too_long_to_map = 64 << 20;

bool copy_by_cma(Connection& connection, Permission use, RemoteAddress there, const View& here) {
  if (!here.is_contiguous() || !connection.allows_cma()) return false;
  const std::span<std::byte> bytes{here.base, here.size};
  return use == Permission::read ? connection.read(there, bytes) : connection.write(there, bytes);
}

bool copy_by_file(const SharedFile& file, Permission use, const SharedRegion& region,
                  std::size_t offset, const View& here) {
  if (region.home.size == 0 || !here.is_contiguous()) return false;
  const FileOffset there = region.home.offset + (region.address - region.home.address) + offset;
  const std::span<std::byte> bytes{here.base, here.size};
  return use == Permission::read ? file.read(there, bytes) : file.write(there, bytes);
}

/// Runs `action` on the target's region with a reference held, so that the target cannot withdraw
/// meanwhile. The action may refuse too.
template <class Action>
void with_reference(SharedRegions& regions, Permission use, const Descriptor& there,
                    const Action& action) {
  SharedRegion* const region = regions.find(there);
  if (region == nullptr) throw refusal(Ack::unknown, use, there.owner, there.range());
  Ack ack{};
  if (!region->enter(there.id) || region->owner != there.owner) {
    ack = Ack::unknown;
  } else if (!allows(region->permission, use)) {
    ack = Ack::forbidden;
  } else if (!lies_within(there.offset, there.length, region->size)) {
    ack = Ack::out_of_range;
  } else {
    ack = action(*region);
  }
  if (region->leave(there.id)) regions.node().member(there.owner).doorbell.ring_in_order();
  if (ack != Ack::granted) throw refusal(ack, use, there.owner, there.range());
}

}  // namespace

std::optional<CopiedInNode> copy_in_node(SharedRegions& regions, Endpoint& target, Permission use,
                                         const Descriptor& there, const View& here,
                                         bool avoid_cma) {
  std::optional<CopiedInNode> copied;
  with_reference(regions, use, there, [&](SharedRegion& region) {
    if (here.size >= too_long_to_map &&
        copy_by_file(regions.node().file(), use, region, there.offset, here)) {
      copied = {Route::mapped};
    } else if (std::byte* const start = regions.map(region)) {
      copy_in_process(use, View::of(start + there.offset, there.length), here);
      copied = {Route::mapped};
    } else if (!avoid_cma &&
               copy_by_cma(target.connection(), use, region.address + there.offset, here)) {
      copied = {Route::cma};
    }
    if (copied && region.wants_reports) {
      copied->must_tell = true;
      ++region.untold;
    }
    return Ack::granted;
  });
  return copied;
}

std::optional<std::uint64_t> update_in_node(SharedRegions& regions, const Descriptor& at,
                                            const Update& update) {
  std::optional<std::uint64_t> before;
  with_reference(regions, update.use(), at, [&](const SharedRegion& region) {
    if (!is_aligned(region.address + at.offset, at.length)) return Ack::misaligned;
    if (std::byte* const start = regions.map(region)) {
      before = update.apply_to(start + at.offset, at.length);
      if (region.updates_wake) regions.node().member(at.owner).doorbell.ring_in_order();
    }
    return Ack::granted;
  });
  return before;
}

}  // namespace weft::impl::rma
