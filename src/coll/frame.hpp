// Binds a plan's slices to memory for one fragment.
#pragma once

#include <algorithm>
#include <exception>

#include "coll/operands.hpp"
#include "plan/ir/placement.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

/// Enough for any of the schedule's fragments.
inline Bytes scratch_for(const Schedule& schedule) {
  return std::max(schedule.body.scratch_size, schedule.last.scratch_size);
}

struct Frame {
  const Operands* operands = nullptr;
  const Plan* plan = nullptr;
  std::size_t fragment = 0;
  /// Where the fragment starts in each block.
  std::size_t offset = 0;
  /// Cuts the slices of an elastic schedule short.
  std::size_t length = ~std::size_t{0};
  std::byte* scratch = nullptr;
  SlotRow slots;
  /// Null where all ranks share the bank.
  const Placement* placement = nullptr;

  /// A plan names a slot by its owner's rank, but the bank indexes its slots by local rank.
  [[nodiscard]] std::uint32_t slot_of(std::uint32_t rank) const {
    return placement == nullptr ? rank : placement->local_rank_of(static_cast<int>(rank));
  }

  [[nodiscard, gnu::always_inline]] View view_of(const Slice& slice) const {
    const std::size_t size = std::min(slice.size, length);
    if (slice.space == Space::bank) {
      return View::of(slots.data(slot_of(slice.block)) + slice.offset, size);
    }
    if (slice.space == Space::scratch) return View::of(scratch + slice.offset, size);
    const BlockViews& blocks = slice.space == Space::input ? operands->input : operands->output;
    return blocks.part(slice.block, offset + slice.offset, size);
  }
  /// What a step reads or writes.
  [[nodiscard]] std::size_t bytes_of(const Step& step) const {
    const Slice& slice = step.action == Action::recv ? step.target : step.first;
    return slice.size == whole_block ? view_of(slice).size : std::min(slice.size, length);
  }

  /// A copy or a reduction. It throws if a user's operator does, or if a block has too little room.
  [[gnu::always_inline]] void compute(const Step& step) const {
    // GCC keeps a const aggregate in memory, and stalls on reading it back.
    View target = view_of(step.target);
    View first = view_of(step.first);
    if (step.action == Action::reduce) {
      return operands->reduction.apply(target, first, view_of(step.second));
    }
    if (first.size > target.size) [[unlikely]] {
      refuse_own_block(first.size, target.size);
    }
    copy_inline(target, first);
  }
};

}  // namespace weft::impl
