// A copy within a node is made without the owner's help, and the kernel checks nothing. So the
// owner publishes each region's bounds and permission in shared memory, and the origin takes its
// addresses from there.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "endpoint/transfer.hpp"
#include "rma/descriptor.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl::rma {

/// An origin counts itself in and then reads the id; the owner clears the id and then reads the
/// count. So one of them sees the other, and the fields do not change while an origin is counted.
struct alignas(cache_line) SharedRegion {
  /// Says whether the exposure is still there. Either way `leave` must follow.
  bool enter(ExposureId wanted) {
    ++users;
    return id == wanted;
  }
  /// Says whether the owner may be waiting to withdraw, and has to be woken.
  bool leave(ExposureId wanted) { return --users == 0 && id != wanted; }

  std::atomic<ExposureId> id;
  std::atomic<std::uint32_t> users;
  Process owner;
  Permission permission;
  /// The owner is to be told of each copy, and does not withdraw while any is `untold`.
  bool wants_reports;
  bool updates_wake;
  std::atomic<std::uint32_t> untold;
  RemoteBuffer buffer;
  std::uint64_t size;
};

static_assert(sizeof(SharedRegion) == cache_line);

/// One context's own shared regions, and its view of its peers' regions.
class SharedRegions {
 public:
  SharedRegions(Node& node, int context)
      : node_{node},
        context_{context},
        in_use_{node.mailroom(node.self(), context).region_in_use()} {}

  struct Place {
    SharedRegion* region = nullptr;
    FileOffset offset = 0;
  };
  /// A new region, which lasts as long as this object.
  Place add();
  void open(SharedRegion& region, ExposureId id, std::span<std::byte> memory,
            Permission permission);

  /// Null unless the descriptor names a region that was open just now.
  SharedRegion* find(const Descriptor& descriptor);

  /// An origin that dies in a copy stays counted for ever. So each also notes where it is, from
  /// before it enters a region until it has left.
  void note_use_of(FileOffset region) { in_use_.store(region, std::memory_order_release); }
  /// Whether an origin that is not lost is in one of this context's own regions.
  [[nodiscard]] bool is_being_copied(const Place& place) const;

 private:
  Node& node_;
  int context_;
  std::atomic<FileOffset>& in_use_;
  std::vector<Mapping> own_pages_;
  FileOffset next_ = 0;
  MappedRanges own_ranges_;
  // Ranges of the file are never reused, so these cannot go stale.
  std::unordered_map<FileOffset, Mapping> peers_pages_;
};

}  // namespace weft::impl::rma
