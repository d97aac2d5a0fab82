// The part of a `GraphRun` that uses its node's bank, in a schedule that has messages too.
#pragma once

#include "engine/frame.hpp"
#include "plan/placement.hpp"
#include "plan/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

class BankSteps {
 public:
  /// Takes the ticks, so runs must be made in the order of their calls.
  BankSteps(const Schedule& schedule, Bank& bank, const Placement& placement, Seal seal)
      : schedule_{&schedule},
        placement_{&placement},
        bank_{&bank},
        ring_{&bank.ring(schedule.ring)},
        seal_{seal},
        first_tick_{ring_->take(schedule.fragments)} {}

  /// Points the frame at the fragment's slots, unless earlier calls or fragments still have them.
  bool try_begin(std::size_t fragment, Frame& frame) {
    if (!ring_->turn_of(first_tick_).is_reached()) return false;
    const Tick tick = first_tick_ + fragment;
    Milestone laggard;
    if (schedule_->plan_of(fragment).writes_bank && !ring_->is_free(tick, laggard)) return false;
    frame.slots = ring_->row(tick, schedule_->fragment_size);
    return true;
  }

  /// A plan names a slot by its owner's rank, but the bank has slots only for this node's seats.
  [[nodiscard]] Step seated(Step step) const {
    for (Slice* const slice : {&step.target, &step.first, &step.second}) {
      if (slice->space != Space::bank) continue;
      slice->block = placement_->seat_of(static_cast<int>(slice->block));
    }
    return step;
  }

  void signal(std::size_t fragment, const Frame& frame, const Step& step) const {
    publish_sealed(frame.slots.counter(bank_->self(), step.index), first_tick_ + fragment, seal_);
    bank_->announce();
  }

  [[nodiscard]] Milestone end_of_wait(std::size_t fragment, const Frame& frame,
                                      const Step& step) const {
    return {&frame.slots.counter(placement_->seat_of(step.peer), step.index),
            first_tick_ + fragment, seal_};
  }

  /// All earlier fragments must have ended.
  void end(std::size_t fragment) const {
    ring_->finish(first_tick_ + fragment);
    bank_->announce();
  }

 private:
  const Schedule* schedule_;
  const Placement* placement_;
  Bank* bank_;
  SlotRing* ring_;
  Seal seal_;
  Tick first_tick_;
};

}  // namespace weft::impl
