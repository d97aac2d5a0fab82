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
  std::byte* scratch = nullptr;
  SlotRow slots;
  /// Null where all ranks share the bank.
  const Placement* placement = nullptr;

  /// A plan names a slot by its owner's rank, but the bank indexes its slots by local rank.
  [[nodiscard]] std::uint32_t slot_of(std::uint32_t rank) const {
    return placement == nullptr ? rank : placement->local_rank_of(static_cast<int>(rank));
  }

  [[nodiscard, gnu::always_inline]] View view_of(const Slice& slice) const {
    if (slice.space == Space::bank) {
      return View::of(slots.data(slot_of(slice.block)) + slice.offset, slice.size);
    }
    if (slice.space == Space::scratch) return View::of(scratch + slice.offset, slice.size);
    const BlockViews& blocks = slice.space == Space::input ? operands->input : operands->output;
    return blocks.part(slice.block, offset + slice.offset, slice.size);
  }

  /// A copy or a reduction. A user's operator may throw.
  [[gnu::always_inline]] void compute(const Step& step) const {
    if (step.action == Action::copy) return copy(view_of(step.target), view_of(step.first));
    operands->reduction.apply(view_of(step.target), view_of(step.first), view_of(step.second));
  }
};

}  // namespace weft::impl
