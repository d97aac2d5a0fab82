// Runs a schedule that has no messages: fragment by fragment, each step in the order written.
// It needs no context, because runs on one ring take turns.
#pragma once

#include <exception>

#include "coll/frame.hpp"
#include "coll/run_events.hpp"
#include "coll/wait_reason.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

class BankRun {
 public:
  /// Takes the ring's sequence numbers, so runs must be made in the order of their calls.
  BankRun(const Schedule& schedule, const Operands& operands, Bank& bank, std::byte* scratch,
          SignatureHash signature_hash)
      : schedule_{&schedule},
        bank_{&bank},
        ring_{&bank.ring(schedule.ring)},
        frame_{.operands = &operands, .scratch = scratch},
        signature_hash_{signature_hash},
        sequence_number_{ring_->take(schedule.fragments)},
        awaited_{ring_->turn_of(sequence_number_)} {}

  [[nodiscard]] bool can_advance() const { return awaited_.is_reached(); }

  /// Needs `can_advance()`. Runs until it must wait, and says whether it has finished instead.
  [[gnu::always_inline]] bool advance() { return is_recording() ? run_recorded() : run<false>(); }

  /// In place of `advance`, on all members: gives up the sequence numbers unused.
  void skip() {
    ring_->finish(sequence_number_ + schedule_->fragments - 1);
    bank_->announce();
  }

  /// For a run that has not finished.
  [[nodiscard]] WaitReason wait_reason() const {
    if (step_ == nullptr) return {WaitReason::Kind::buffer};
    return WaitReason::in(schedule_->plan_of(fragment_), step_[-1]);
  }

 private:
  [[gnu::cold, gnu::noinline]] bool run_recorded() { return run<true>(); }

  template <bool recorded>
  [[gnu::always_inline]] bool run() {
    for (; fragment_ < schedule_->fragments; end_fragment()) {
      if (step_ == nullptr) {
        if (!begin_fragment()) return false;
        if (recorded) events_.begin_fragment(*schedule_, fragment_);
      }
      if (!run_steps<recorded>()) return false;
      if (recorded) events_.end_fragment();
    }
    if (error_) [[unlikely]] {
      std::rethrow_exception(error_);
    }
    return true;
  }

  bool begin_fragment() {
    const Plan& plan = schedule_->plan_of(fragment_);
    if (plan.writes_bank && !ring_->is_free(sequence_number_, awaited_)) return false;
    frame_.slots = ring_->row(sequence_number_, schedule_->fragment_size);
    step_ = plan.steps.data();
    end_ = step_ + plan.steps.size();
    return true;
  }

  template <bool recorded>
  [[gnu::always_inline]] bool run_steps() {
    while (step_ != end_) {
      const Step& step = *step_++;
      if (recorded) events_.begin_step(step, fragment_);
      if (step.action == Action::copy && step.target.space == Space::bank) {
        bank_->stores().write(frame_.view_of(step.target).base, frame_.view_of(step.first));
      } else if (step.action == Action::copy) {
        frame_.copy(step);
      } else if (step.action == Action::signal) {
        publish_with_hash(frame_.slots.counter(bank_->self(), step.index), sequence_number_,
                          signature_hash_);
        bank_->announce();
      } else if (step.action == Action::wait) {
        awaited_ = {&frame_.slots.counter(step.peer, step.index), sequence_number_,
                    signature_hash_};
        if (!awaited_.is_reached()) return false;
      } else {
        frame_.reduce(step, error_);
      }
    }
    return true;
  }

  void end_fragment() {
    ring_->finish(sequence_number_++);
    bank_->announce();
    ++fragment_;
    frame_.offset += schedule_->fragment_size;
    step_ = nullptr;
  }

  const Schedule* schedule_;
  Bank* bank_;
  SlotRing* ring_;
  Frame frame_;
  SignatureHash signature_hash_;
  SequenceNumber sequence_number_;
  WaitCondition awaited_;
  std::size_t fragment_ = 0;
  const Step* step_ = nullptr;
  const Step* end_ = nullptr;
  std::exception_ptr error_;
  SerialEvents events_;
};

}  // namespace weft::impl
