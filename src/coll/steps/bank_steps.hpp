// The part of a `GraphRun` that uses its node's bank, in a schedule that has messages too.
#pragma once

#include "coll/frame.hpp"
#include "plan/ir/placement.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

class BankSteps {
 public:
  /// Takes the ring's sequence numbers, so runs must be made in the order of their calls.
  BankSteps(const Schedule& schedule, Bank& bank, const Placement& placement,
            SignatureHash signature_hash)
      : schedule_{&schedule},
        placement_{&placement},
        bank_{&bank},
        ring_{&bank.ring(schedule.ring)},
        signature_hash_{signature_hash},
        first_sequence_number_{ring_->take(schedule.fragments)} {}

  /// Points the frame at the fragment's slots, unless earlier calls or fragments still have them.
  bool try_begin(std::size_t fragment, Frame& frame) {
    if (!ring_->turn_of(first_sequence_number_).is_reached()) return false;
    const SequenceNumber sequence_number = first_sequence_number_ + fragment;
    WaitCondition laggard;
    if (schedule_->plan_of(fragment).writes_bank && !ring_->is_free(sequence_number, laggard))
      return false;
    frame.slots = ring_->row(sequence_number, schedule_->fragment_size);
    return true;
  }

  /// A plan names a slot by its owner's rank, but the bank indexes its slots by local rank.
  [[nodiscard]] Step localized(Step step) const {
    for (Slice* const slice : {&step.target, &step.first, &step.second}) {
      if (slice->space != Space::bank) continue;
      slice->block = placement_->local_rank_of(static_cast<int>(slice->block));
    }
    return step;
  }

  void signal(std::size_t fragment, const Frame& frame, const Step& step) const {
    publish_with_hash(frame.slots.counter(bank_->self(), step.index),
                      first_sequence_number_ + fragment, signature_hash_);
    bank_->announce();
  }

  [[nodiscard]] WaitCondition end_of_wait(std::size_t fragment, const Frame& frame,
                                          const Step& step) const {
    return {&frame.slots.counter(placement_->local_rank_of(step.peer), step.index),
            first_sequence_number_ + fragment, signature_hash_};
  }

  /// All earlier fragments must have ended.
  void end(std::size_t fragment) const {
    ring_->finish(first_sequence_number_ + fragment);
    bank_->announce();
  }

 private:
  const Schedule* schedule_;
  const Placement* placement_;
  Bank* bank_;
  SlotRing* ring_;
  SignatureHash signature_hash_;
  SequenceNumber first_sequence_number_;
};

}  // namespace weft::impl
