// Binds a plan's slices to memory for one fragment, and performs the steps that stay local.
#pragma once

#include <algorithm>
#include <exception>

#include "coll/operands.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

/// Enough for any of the schedule's fragments.
inline Bytes scratch_for(const Schedule& schedule) {
  return std::max(schedule.body.scratch_size, schedule.last.scratch_size);
}

struct Frame {
  const Operands* operands = nullptr;
  /// Where the fragment starts in each block.
  std::size_t offset = 0;
  std::byte* scratch = nullptr;
  SlotRow slots;

  [[nodiscard, gnu::always_inline]] View view_of(const Slice& slice) const {
    if (slice.space == Space::bank) {
      return View::of(slots.data(slice.block) + slice.offset, slice.size);
    }
    if (slice.space == Space::scratch) return View::of(scratch + slice.offset, slice.size);
    const BlockViews& blocks = slice.space == Space::input ? operands->input : operands->output;
    return blocks.part(slice.block, offset + slice.offset, slice.size);
  }

  void copy(const Step& step) const { impl::copy(view_of(step.target), view_of(step.first)); }

  /// If a user's operator throws, the plan still runs to its end, so that no other rank hangs.
  void reduce(const Step& step, std::exception_ptr& error) const {
    try {
      operands->reduction.apply(view_of(step.target), view_of(step.first), view_of(step.second));
    } catch (...) {
      if (!error) error = std::current_exception();
    }
  }
};

}  // namespace weft::impl
