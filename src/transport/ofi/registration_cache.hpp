// Finds a registration that a buffer already has. Nothing tells Weft that memory has been freed, so
// the cache keeps only what cannot go stale: `MappedMemory`, and buffers while they are exposed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "transport/ofi/ofi_endpoint.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl {

struct Region {
  [[nodiscard]] bool serves(std::span<const std::byte> part, std::uint64_t wanted) const;
  [[nodiscard]] RemoteMemory where(const std::byte* part) const;

  std::span<std::byte> memory;
  /// Of `FI_REMOTE_READ` and the like.
  std::uint64_t access = 0;
  Registration registration;
};

class RegistrationCache {
 public:
  /// A region stays registered while it is held, also after the cache has let go of it.
  using Held = std::shared_ptr<const Region>;
  using Listing = std::multimap<const std::byte*, Held>::iterator;

  /// `capacity` bounds the bytes of `MappedMemory` that it keeps.
  RegistrationCache(OfiEndpoint& endpoint, std::size_t capacity)
      : endpoint_{endpoint}, capacity_{capacity} {}

  /// Null unless an exposure or `MappedMemory` holds all of `memory`. The latter is registered
  /// whole.
  Held find(std::span<std::byte> memory, std::uint64_t access);
  /// A new registration. Null if the device refuses.
  Held make(std::span<std::byte> memory, std::uint64_t access, std::uint64_t if_possible = 0);

  /// Lets `find` return the region, for as long as its memory is exposed.
  Listing list(const Held& region) { return exposed_.emplace(region->memory.data(), region); }
  void unlist(Listing listing) { exposed_.erase(listing); }

  /// Lets go of `MappedMemory` that has been dropped, whose pages would otherwise stay pinned.
  void sweep() {
    if (!mapped_.empty() && swept_version_ != MappedRanges::version()) forget_dropped();
  }

 private:
  struct Kept {
    Held region;
    std::uint64_t last_use = 0;
  };
  using KeptRanges = std::map<FileOffset, Kept>;

  Held find_mapped(std::span<std::byte> memory);
  Held try_make(std::span<std::byte> memory, std::uint64_t access);
  KeptRanges::iterator forget(KeptRanges::iterator kept);
  void forget_dropped();

  OfiEndpoint& endpoint_;
  std::size_t capacity_;
  std::multimap<const std::byte*, Held> exposed_;
  MappedRanges ranges_;
  /// By their places in the node's file, which unlike addresses are never reused.
  KeptRanges mapped_;
  std::size_t mapped_bytes_ = 0;
  std::uint64_t uses_ = 0;
  std::uint64_t swept_version_ = 0;
};

}  // namespace weft::impl
