// Runs a schedule that reaches beyond the node's memory: a few fragments at once, and each step as
// soon as those that it depends on are done. A card keeps that order by itself, for whole
// fragments. The driver needs its context held, and keeps its memory from one run to the next.
#pragma once

#include <memory>
#include <vector>

#include "coll/fragment_window.hpp"
#include "coll/run_events.hpp"
#include "coll/steps/message_steps.hpp"
#include "coll/wait_reason.hpp"

namespace weft::impl {

class CardSteps;
class CollectiveResources;
class RemoteSteps;

class DependencyDriver {
 public:
  /// The end of each message wakes `task`.
  DependencyDriver(CollectiveResources& resources, Task& task);
  ~DependencyDriver();
  DependencyDriver(const DependencyDriver&) = delete;
  DependencyDriver& operator=(const DependencyDriver&) = delete;

  /// The arguments must last until `release`. Memory is taken now, while failing leaves nothing
  /// half done.
  void assign(const SizedSchedule& sized, const Operands& operands, const CallAddress& address);
  /// For each run.
  void start();
  /// A step's error is thrown only at the end, so that no other rank is left waiting.
  Advance advance();
  /// In place of `advance`, on all ranks, for a schedule that uses no bank.
  void skip() { stop(); }
  void release();

  /// Whether the run would stop short of its result, unless somebody advances it.
  [[nodiscard]] bool needs_thread() const;
  /// For a run that has stalled: whether only the end of a message can change that.
  [[nodiscard]] bool awaits_only_messages() const;
  [[nodiscard]] WaitReason wait_reason() const;

 private:
  /// One fragment in flight.
  struct Lane final : RequestObserver {
    void on_complete(const Request& request) override;
    void begin();
    void finish(StepIndex step);
    Recorded record(StepIndex step) {
      return Recorded{is_recording() ? events.begin_step(step, frame) : nullptr};
    }

    DependencyDriver* driver = nullptr;
    Frame frame;
    Reservation reservation;
    std::size_t unfinished = 0;
    /// How many of the unfinished steps are sends from scratch that have been posted.
    std::ptrdiff_t leaving = 0;
    /// For each step, how many others it still waits for, or `done`.
    std::vector<std::uint32_t> awaited;
    static constexpr std::uint32_t done = ~0U;
    Queue<StepIndex> ready;
    /// The waits on the bank that have begun.
    std::vector<std::pair<StepIndex, WaitCondition>> waits;
    GraphEvents events;
  };

  std::span<Lane> lanes() { return std::span{lanes_}.first(width_); }
  Lane& lane_of(std::size_t fragment) { return lanes_[fragment % width_]; }

  [[nodiscard]] std::exception_ptr accepted_failure() const;
  Advance advance_window();
  bool try_begin_fragment();
  bool try_end_fragment(Lane& lane);
  [[nodiscard]] bool is_result_ready();
  /// Gives back all that the run holds, whether or not it has come to its end.
  void stop();

  // These say whether any step was done or begun.
  bool run_on_card(Lane& lane);
  bool run_ready_steps(Lane& lane);
  /// Has the thread pool do the long computations among the ready steps, if there are several.
  void share_ready_steps(Lane& lane);
  /// Says whether the step is done; else the lane hears of its end later.
  bool perform(Lane& lane, StepIndex index);
  bool perform_here(const Step& step, const Frame& frame, WaitCondition& awaited);

  CollectiveResources& resources_;
  Context& context_;
  Task& task_;
  SizedSchedule schedule_;
  const Operands* operands_ = nullptr;
  const CallAddress* address_ = nullptr;
  FragmentWindow window_;
  std::size_t width_ = 0;
  std::vector<Lane> lanes_;
  Resources needs_;
  CallQueue::Place place_;
  std::vector<StepIndex> shared_steps_;
  std::ptrdiff_t open_messages_ = 0;
  std::exception_ptr error_;

  MessageSteps messages_;
  // Made on first need. Each serves a schedule that exposes memory, or that has chains.
  std::unique_ptr<RemoteSteps> remote_;
  std::unique_ptr<CardSteps> card_;
  bool is_remote_ = false;
  bool is_on_card_ = false;
};

}  // namespace weft::impl
