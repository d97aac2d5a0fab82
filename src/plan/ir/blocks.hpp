#pragma once

#include <cstddef>
#include <span>

#include "plan/ir/step.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

inline constexpr std::size_t cache_line_size = 64;

/// Where to cut data into pieces of about `piece` bytes: between elements, and also between cache
/// lines if that unbalances the pieces but little.
std::size_t cutting_unit(std::size_t piece, std::size_t element);

/// One slice for each member of a team, or for each neighbour. A view, like a span.
class Blocks {
 public:
  /// The blocks of a call's buffer.
  static Blocks equal(Space space, std::size_t size);
  static Blocks varying(Space space, std::span<const Bytes> sizes);
  /// `whole` in `count` nearly equal pieces, some of which may be empty.
  static Blocks split(Slice whole, int count, std::size_t element);
  /// `whole` cut at `starts`, which has one more entry than there are pieces.
  static Blocks cut(Slice whole, std::span<const std::size_t> starts);

  [[nodiscard]] Slice operator[](int index) const;
  /// Consecutive blocks as one slice. Varying blocks have none, and equal ones only in a call of
  /// one fragment.
  [[nodiscard]] Slice run(Members members) const;

 private:
  enum class Kind : std::uint8_t { equal, varying, split, cut };

  Blocks(Kind kind, Slice base) : kind_{kind}, base_{base} {}
  [[nodiscard]] std::size_t start_of_piece(int index) const;

  Kind kind_;
  Slice base_;
  std::size_t count_ = 1;
  std::size_t unit_ = 1;
  std::span<const Bytes> sizes_;
  std::span<const std::size_t> starts_;
};

/// The next `size` bytes of scratch, from the start of a cache line. `used` grows to their end.
inline Slice take_scratch(Bytes& used, std::size_t size) {
  const std::size_t lines = (used + cache_line_size - 1) / cache_line_size;
  const Slice slice{Space::scratch, 0, lines * cache_line_size, size};
  used = Bytes{slice.offset + size};
  return slice;
}

}  // namespace weft::impl
