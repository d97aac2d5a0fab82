// Reading and writing with no help from other ranks.
#pragma once

#include "io/file_view.hpp"
#include "trace/counters.hpp"

namespace weft::impl::io {

/// Reading through a gap this long costs about as much as another system call.
inline constexpr std::size_t longest_sieved_gap = 16 << 10;

/// Gives how many bytes it has moved, which for a read stops at the end of the file. A read may
/// *sieve*: fetch the gaps between short runs too, and drop them. A write never touches a gap.
std::size_t access_directly(Storage& storage, Direction direction, const Piece& piece);

/// The scope of a read or write of the file itself, for the trace and the profile.
class StorageAccess {
 public:
  StorageAccess(Direction direction, std::size_t bytes);

 private:
  Recorded recorded_;
  CountedTime time_{Total::storage_time};
};

}  // namespace weft::impl::io
