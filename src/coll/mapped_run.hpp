// Runs a call straight between its ranks' buffers, or finds that its staged schedule has to run
// instead. That is three plans on the bank's mapped ring, one after another:
//
//   1. An allgather of the buffers' places. A rank that will not open its buffers knows the
//      outcome, so it runs only its own contribution, and does not wait.
//   2. The mapped plan, if all ranks have opened their buffers to the same call.
//   3. A barrier, since any rank may still be at work in this rank's buffers.
//
// It needs no context, because the runs of one bank take turns.
#pragma once

#include <optional>

#include "coll/in_order_driver.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl {

/// What a communicator keeps for its mapped runs.
struct MappedSite {
  MappedSite(const Node& node, Bank& own_bank);

  /// Whether either buffer starts in the pool.
  bool touches_pool(const Operands& operands);

  Bank& bank;
  Ref<const Schedule> exchange;
  Ref<const Schedule> refusal;
  Ref<const Schedule> barrier;

  // Only for the thread that makes calls.
  MappedRanges ranges;
  SequenceNumber calls = 0;

  /// The runs take their turns in the order of their calls.
  Counter ended_calls = 0;
  // Only for the run whose turn it is.
  PeerBuffers peers;
  Scratch scratch;
};

class MappedRun {
 public:
  /// Runs must be made in the order of their calls. With no schedule, this rank refuses.
  MappedRun(const Schedule* mapped, const Operands& operands, MappedSite& site,
            SignatureHash signature_hash);
  MappedRun(const MappedRun&) = delete;
  MappedRun& operator=(const MappedRun&) = delete;

  [[nodiscard]] bool is_over() const { return stage_ >= Stage::refused; }
  /// Whether the run has done the call's work. If not, it has changed no input.
  [[nodiscard]] bool has_served() const { return stage_ == Stage::served; }
  /// A step's error. The run has gone on to its end, so that no other rank hangs.
  void rethrow_error() const {
    if (error_) std::rethrow_exception(error_);
  }
  [[nodiscard]] WaitReason wait_reason() const {
    return {stage_ > Stage::exchanging ? WaitReason::Kind::transfer : WaitReason::Kind::unknown};
  }
  /// Until all ranks have come, only addresses travel.
  [[nodiscard]] static std::size_t fragment_bytes() { return 0; }

  [[nodiscard]] bool can_advance() const {
    return driver_ ? !is_locked_out_ && driver_->can_advance() : site_.ended_calls == call_;
  }
  /// Runs until it must wait.
  void advance() {
    while (!is_over() && can_advance()) advance_stage();
  }
  /// For a communicator that has failed. Returns once no other rank will touch this one's buffers.
  void give_up() {
    if (own_places_.form != 0 && driver_) site_.bank.lock_out();
  }

 private:
  enum class Stage : std::uint8_t { queued, exchanging, working, leaving, refused, served };

  bool locate(std::size_t side);
  void advance_stage();
  bool run_driver();
  void begin_exchange();
  void begin(Stage stage, const Schedule& schedule, const Operands& operands);
  void end(Stage outcome);

  const Schedule* mapped_;
  const Operands& operands_;
  MappedSite& site_;
  SignatureHash signature_hash_;
  SequenceNumber call_;
  Stage stage_ = Stage::queued;
  /// Another rank has given up, and this one is about to hear why.
  bool is_locked_out_ = false;
  BufferPlaces own_places_;
  Operands exchanged_;
  std::optional<InOrderDriver> driver_;
  std::exception_ptr error_;
};

}  // namespace weft::impl
