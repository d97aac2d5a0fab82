// A copy within a node is made without the owner's help, and the kernel checks nothing. So the
// owner states its terms in shared memory, and the origin takes its addresses from there.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "remote/descriptor.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl::remote {

/// An origin counts itself in and then reads the id; the owner clears the id and then reads the
/// count. So one of them sees the other, and the terms hold still while an origin is in.
struct alignas(cache_line) Guard {
  /// Says whether the exposure is still there. Either way `leave` must follow.
  bool enter(ExposureId wanted) {
    ++users;
    return id == wanted;
  }
  /// Says whether the owner may be waiting for this.
  bool leave(ExposureId wanted) { return --users == 0 && id != wanted; }

  std::atomic<ExposureId> id;
  std::atomic<std::uint32_t> users;
  Process owner;
  Permission permission;
  /// The owner is to be told of each copy, and does not withdraw while any is `untold`.
  bool is_witnessed;
  bool updates_wake;
  std::atomic<std::uint32_t> untold;
  RemoteAddress address;
  std::uint64_t size;
  /// The `MappedMemory` that holds it, or one of size 0.
  MappedRange home;
};

static_assert(sizeof(Guard) == cache_line);

/// One context's own guards, and its view of the others' guards and mapped memory.
class Guards {
 public:
  explicit Guards(Node& node) : node_{node} {}

  struct Place {
    Guard* guard = nullptr;
    FileOffset offset = 0;
  };
  /// A new one, which lasts as long as this object.
  Place add();
  void open(Guard& guard, ExposureId id, std::span<std::byte> memory, Permission permission);

  /// Null unless the descriptor names a guard that was open just now.
  Guard* find(const Descriptor& descriptor);
  /// Where an entered guard's memory lies in this process, until the next call. Null if nowhere.
  std::byte* map(const Guard& guard);

 private:
  Node& node_;
  std::vector<Mapping> own_pages_;
  FileOffset next_ = 0;
  MappedRanges own_ranges_;
  // Ranges of the file are never reused, so these cannot go stale.
  std::unordered_map<FileOffset, Mapping> peers_pages_;
  std::unordered_map<FileOffset, Mapping> peers_ranges_;
};

}  // namespace weft::impl::remote
