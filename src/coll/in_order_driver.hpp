// Runs a schedule whose steps all stay in the node's memory: one fragment at a time, and each step
// in the order written. It needs no context, because the runs on one ring take turns.
#pragma once

#include "coll/fragment_window.hpp"
#include "coll/run_events.hpp"
#include "coll/wait_reason.hpp"

namespace weft::impl {

class InOrderDriver {
 public:
  InOrderDriver(const SizedSchedule& schedule, const Operands& operands, std::byte* scratch,
                const BankShare& share)
      : window_{schedule, 1, share},
        frame_{.operands = &operands, .scratch = scratch},
        awaited_{window_.turn()} {}

  [[nodiscard]] bool can_advance() const { return awaited_.is_reached(); }

  /// Needs `can_advance()`. Runs until it must wait, and says whether it has finished instead. A
  /// step's error is thrown only then.
  [[gnu::always_inline]] bool advance() { return is_recording() ? run_recorded() : run<false>(); }

  /// In place of `advance`, on all ranks.
  void skip() { window_.skip(); }

  /// For a run that has not finished.
  [[nodiscard]] WaitReason wait_reason() const {
    if (window_.is_empty()) return {WaitReason::Kind::buffer};
    return WaitReason::in(*frame_.plan, step_[-1]);
  }
  [[nodiscard]] std::size_t fragment_bytes() const {
    const Operands& operands = *frame_.operands;
    const std::size_t all = std::max(bytes_in(operands.input), bytes_in(operands.output));
    return all / std::max<std::size_t>(window_.fragments(), 1);
  }

 private:
  [[gnu::cold, gnu::noinline]] bool run_recorded() { return run<true>(); }

  template <bool recorded>
  [[gnu::always_inline]] bool run() {
    for (; !window_.is_over(); window_.end_oldest()) {
      if (window_.is_empty()) {
        if (!window_.has_slot(awaited_)) return false;
        window_.begin(frame_);
        step_ = frame_.plan->steps.data();
        if (recorded) events_.begin_fragment(window_.schedule(), frame_.fragment);
      }
      for (const Step* const end = std::to_address(frame_.plan->steps.end()); step_ != end;) {
        const Step& step = *step_++;
        if (recorded) events_.begin_step(step, frame_);
        if (!perform_in_memory(step, frame_, window_.share(), awaited_, error_)) return false;
      }
      if (recorded) events_.end_fragment();
    }
    if (error_) [[unlikely]] {
      std::rethrow_exception(error_);
    }
    return true;
  }

  FragmentWindow window_;
  Frame frame_;
  WaitCondition awaited_;
  const Step* step_ = nullptr;
  std::exception_ptr error_;
  SerialEvents events_;
};

}  // namespace weft::impl
