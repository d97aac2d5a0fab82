// An aggregator's copy of one range of the file, and which of its bytes the ranks have named.
#pragma once

#include <functional>
#include <vector>

#include "coll/scratch.hpp"
#include "data/strided_run.hpp"
#include "io/storage.hpp"

namespace weft::impl::io {

class CollectiveBuffer {
 public:
  /// No byte is covered afterwards.
  void assign(Extent range);
  [[nodiscard]] const Extent& range() const { return range_; }
  /// From the first covered byte to the last.
  [[nodiscard]] const Extent& covered() const { return covered_; }
  /// The address that offset 0 would have.
  [[nodiscard]] std::uintptr_t origin() const {
    return reinterpret_cast<std::uintptr_t>(bytes_) - range_.begin;
  }

  /// The runs ascend, and lie within the range. Gaps of up to `longest_gap` may be covered too.
  void cover(std::span<const StridedRun> runs, std::size_t longest_gap);
  /// Visits each stretch of covered bytes. A stretch includes gaps of up to `longest_gap`.
  void for_each_stretch(std::size_t longest_gap,
                        const std::function<void(Offset, std::span<std::byte>)>& visit) const;

 private:
  using Word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;

  void cover_block(std::size_t first, std::size_t last);
  /// The first index from `from` on whose bit has this value, or else `end`.
  [[nodiscard]] std::size_t find(bool is_covered, std::size_t from, std::size_t end) const;

  Extent range_;
  Extent covered_;
  Scratch memory_;
  std::byte* bytes_ = nullptr;
  /// One bit for each byte. A count of bytes would not do, since one rank's overlap with another
  /// could hide a gap.
  std::vector<Word> coverage_;
};

}  // namespace weft::impl::io
