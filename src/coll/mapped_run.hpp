// Runs a call straight between its ranks' buffers, or finds that its staged schedule has to
// run instead. Like a `BankRun` it needs no context, because the runs of one bank take turns.
#pragma once

#include <exception>

#include "coll/run_events.hpp"
#include "coll/steps/peer_buffers.hpp"
#include "coll/wait_reason.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl {

/// What a communicator keeps for its mapped runs.
struct MappedSite {
  MappedSite(const Node& node, Bank& own_bank) : bank{own_bank}, peers{node, bank.size()} {}

  /// Whether either buffer starts in the pool. Calling thread only, like `ranges` and `cma_tuner`.
  bool touches_pool(const Operands& operands);

  Bank& bank;
  MappedRanges ranges;

  // Only for the run whose turn it is in the address exchange.
  PeerBuffers peers;
  Scratch scratch;
  /// Where every member's progress counter stood at the end of the last mapped run.
  SequenceNumber progress = 0;
  /// How many calls have run between pool buffers, and how many between private ones.
  std::uint64_t runs = 0;
};

class MappedRun {
 public:
  /// Takes the call's number, so runs must be made in the order of their calls.
  MappedRun(const Schedule& staged, const Operands& operands, MappedSite& site,
            SignatureHash signature_hash);

  [[nodiscard]] bool is_over() const { return stage_ >= Stage::refused; }
  /// Whether the run has done the call's work. If not, it has changed no input.
  [[nodiscard]] bool has_served() const { return stage_ == Stage::served; }
  /// A step's error. The run has gone on to its end, so that no other rank hangs.
  void rethrow_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  [[nodiscard]] static WaitReason wait_reason() { return {}; }
  [[nodiscard]] bool can_advance() const { return awaited_.is_reached(); }
  /// Needs `can_advance()`, and a run that is not over. Runs until it must wait.
  void advance();

 private:
  enum class Stage : std::uint8_t { queued, exchanging, working, leaving, refused, served };

  bool locate(const Opening& opening, OpenRange& range) const;
  void post_addresses();
  void compare_addresses();
  void work();
  bool run_steps();
  void perform(const Step& step);
  void leave();
  void publish(SequenceNumber progress) const;
  bool await(WaitCondition condition) {
    awaited_ = condition;
    return can_advance();
  }
  void end(Stage outcome);

  /// Null if this rank's buffers rule out a mapped run.
  const Schedule* schedule_;
  MappedSite* site_;
  AddressExchange* exchange_;
  SequenceNumber call_;
  /// Compared in the address exchange, which fails if the ranks' plans or signature hashes differ.
  std::uint32_t form_ = 0;
  WaitCondition awaited_;
  Stage stage_ = Stage::queued;
  OpenRanges opened_;
  /// The next member whose addresses, or whose last step, this rank awaits.
  int member_ = 0;
  Frame frame_;
  std::size_t fragment_ = 0;
  std::size_t step_ = 0;
  std::exception_ptr error_;
  SerialEvents events_;
};

}  // namespace weft::impl
