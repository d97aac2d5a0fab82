// The fragments of a run that are in flight, under either driver. They begin in order and end in
// order, so all ranks that have not finished have the oldest one in flight.
#pragma once

#include "coll/steps/memory_steps.hpp"

namespace weft::impl {

class FragmentWindow {
 public:
  FragmentWindow() = default;
  FragmentWindow(const SizedSchedule& schedule, std::size_t width, const BankShare& share)
      : schedule_{schedule}, width_{width}, share_{share} {}

  [[nodiscard]] const Schedule& schedule() const { return *schedule_; }
  [[nodiscard]] const BankShare& share() const { return share_; }

  [[nodiscard]] std::size_t fragments() const { return schedule_.fragments; }
  [[nodiscard]] std::size_t oldest() const { return ended_; }
  [[nodiscard]] std::size_t next() const { return begun_; }
  [[nodiscard]] bool is_empty() const { return begun_ == ended_; }
  [[nodiscard]] bool has_begun_all() const { return begun_ == schedule_.fragments; }
  [[nodiscard]] bool is_over() const { return ended_ == schedule_.fragments; }
  [[nodiscard]] bool is_full() const { return has_begun_all() || begun_ == ended_ + width_; }

  /// This rank has finished the ring's earlier runs. All that follows needs that, if there is a
  /// bank.
  [[nodiscard]] WaitCondition turn() const { return share_.ring->turn_of(share_.first); }

  /// Whether the next fragment's slot is free. If not, `laggard` says what to wait for.
  bool has_slot(WaitCondition& laggard) const {
    return !schedule_->plan_of(begun_).writes_bank ||
           share_.ring->is_free(share_.first + begun_, laggard);
  }

  /// Points the frame at the next fragment.
  void begin(Frame& frame) {
    frame.plan = &schedule_->plan_of(begun_);
    frame.fragment = begun_;
    frame.offset = begun_ * schedule_->fragment_size;
    frame.length = schedule_.length - frame.offset;
    if (share_.ring != nullptr) {
      frame.slots = share_.ring->row(share_.first + begun_, schedule_->slot_bytes);
    }
    ++begun_;
  }

  void end_oldest() { end_before(ended_ + 1); }
  /// On all ranks, in place of running any fragment.
  void skip() { end_before(begun_ = schedule_.fragments); }

 private:
  void end_before(std::size_t fragment) {
    ended_ = fragment;
    if (share_.ring == nullptr) return;
    share_.ring->finish(share_.first + fragment - 1);
    share_.bank->announce();
  }

  SizedSchedule schedule_;
  std::size_t width_ = 0;
  BankShare share_;
  std::size_t begun_ = 0;
  std::size_t ended_ = 0;
};

}  // namespace weft::impl
