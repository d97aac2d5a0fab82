// Runs a call straight between its ranks' buffers, or finds that its staged schedule has to
// run instead. Like a `BankRun` it needs no context, because the runs of one bank take turns.
#pragma once

#include <exception>

#include "engine/attach_race.hpp"
#include "engine/holdup.hpp"
#include "engine/peer_buffers.hpp"
#include "engine/run_events.hpp"
#include "transport/shm/mapped_memory.hpp"

namespace weft::impl {

/// What a communicator keeps for its mapped runs.
struct MappedSite {
  MappedSite(const Node& node, Bank& own_bank, const Group& members, bool may_attach)
      : bank{own_bank}, race{bank}, peers{node, members, may_attach} {}

  /// Whether either buffer starts in the pool. For the calling thread, as are `ranges` and `race`.
  bool touches_pool(const Operands& operands);

  Bank& bank;
  MappedRanges ranges;
  AttachRace race;

  // For whoever has the turn on the noticeboard.
  PeerBuffers peers;
  Scratch scratch;
  /// Where every member's progress counter stood at the end of the last mapped run.
  Tick progress = 0;
  /// How many calls have run between pool buffers, and how many between private ones.
  std::uint64_t runs = 0;
  std::uint64_t attached_runs = 0;
};

class MappedRun {
 public:
  /// How the ranks get at each other's buffers. Attaching needs a schedule with a heat.
  enum class Reach : std::uint8_t { pool, attached };

  /// Takes the call's number, so runs must be made in the order of their calls.
  MappedRun(const Schedule& staged, const Operands& operands, MappedSite& site, Seal seal,
            Reach reach = Reach::pool);

  [[nodiscard]] bool is_over() const { return stage_ >= Stage::refused; }
  /// Whether it has done the call's work. If not, it has changed no input.
  [[nodiscard]] bool has_served() const { return stage_ == Stage::served; }
  /// A step's error. The run has gone on to its end, so that no other rank hangs.
  void rethrow_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  [[nodiscard]] static Holdup holdup() { return {}; }
  [[nodiscard]] bool can_advance() const { return awaited_.is_reached(); }
  /// Needs `can_advance()`, and a run that is not over. Runs until it must wait.
  void advance();

 private:
  enum class Stage : std::uint8_t { queued, voting, working, leaving, refused, served };

  bool locate(const Opening& opening, OpenRange& range) const;
  void vote();
  void count_votes();
  void work();
  bool run_steps();
  void perform(const Step& step);
  void leave();
  void publish(Tick progress) const;
  bool await(Milestone milestone) {
    awaited_ = milestone;
    return can_advance();
  }
  void end(Stage outcome);

  /// Null if this rank's buffers rule it out.
  const Schedule* schedule_;
  MappedSite* site_;
  Noticeboard* board_;
  Tick call_;
  /// Ranks that run different plans, or have different seals, refuse each other by it.
  std::uint32_t form_ = 0;
  Reach reach_;
  /// Some rank could not read a buffer, such as the mapping of a device.
  bool has_failed_ = false;
  Milestone awaited_;
  Stage stage_ = Stage::queued;
  OpenRanges opened_;
  /// The next whose vote or end is awaited.
  int member_ = 0;
  Frame frame_;
  std::size_t fragment_ = 0;
  std::size_t step_ = 0;
  std::exception_ptr error_;
  SerialEvents events_;
};

}  // namespace weft::impl
