// The memory and the operator that a plan's slices and reductions stand for in one call.
#pragma once

#include <cstddef>
#include <span>

#include "data/reduction.hpp"
#include "data/view.hpp"
#include "plan/ir/step.hpp"

namespace weft::impl {

/// The send or the receive buffer of a collective. It stays empty on a rank that has none.
struct BlockViews {
  /// The only block, or the first of equal ones that follow each other in the packed bytes.
  View first;
  /// Every block, in place of `first`, where they differ in size, place or layout.
  std::span<const View> each;

  /// `bytes` may be `whole_block`.
  [[nodiscard, gnu::always_inline]] View part(std::size_t block, std::size_t offset,
                                              std::size_t bytes) const {
    const View& whole = each.empty() ? first : each[block];
    const std::size_t start = each.empty() ? block * first.size : 0;
    return whole.part(start + offset, bytes == whole_block ? whole.size : bytes);
  }
  [[nodiscard]] Bytes size_of(std::size_t block) const {
    return each.empty() ? first.size : each[block].size;
  }
};

/// Of equal blocks, only the first counts.
inline std::size_t bytes_in(const BlockViews& blocks) {
  std::size_t bytes = blocks.first.size;
  for (const View& block : blocks.each) bytes += block.size;
  return bytes;
}

struct Operands {
  BlockViews input;
  BlockViews output;
  Reduction reduction;
};

}  // namespace weft::impl
