// Runs a schedule that has messages: a few fragments at once, each step as soon as those that it
// depends on are done. It needs its context held, and keeps its memory from one run to the next.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "base/queue.hpp"
#include "coll/admission.hpp"
#include "coll/frame.hpp"
#include "coll/open_tasks.hpp"
#include "coll/run_events.hpp"
#include "coll/steps/bank_steps.hpp"
#include "coll/wait_reason.hpp"
#include "p2p/request.hpp"
#include "plan/select/schedule.hpp"
#include "process/group.hpp"

namespace weft::impl {

class CollectiveResources;
class Context;
class ExposedSpace;
class RemoteRun;

/// Where a call's messages go, and what sets them apart from those of every other call.
struct CallAddress {
  /// `detail` has 23 bits, or only bit 31. With a signature hash, `call` wraps after 24 bits.
  [[nodiscard]] std::uint64_t tag_for(std::uint32_t detail) const {
    return (std::uint64_t{call} << 32 | detail) ^ (signature_hash & 0xff00'0000'7f80'0000);
  }

  const Group* group = nullptr;
  Process self{};
  std::uint32_t context_id = 0;
  std::uint32_t call = 0;
  SignatureHash signature_hash = 0;
  CommunicatorBase* communicator = nullptr;
  /// May be null.
  OpenTasks* open_tasks = nullptr;
  /// Where the communicator keeps its exposed bank. Null for a persistent call, which uses none.
  std::shared_ptr<ExposedSpace>* exposed_bank = nullptr;
  /// Null for a call that keeps no order with others, and so has a reserve of its own.
  CallQueue* call_queue = nullptr;
  /// Needed only by a schedule that uses the bank.
  Bank* bank = nullptr;
  const Placement* placement = nullptr;
};

class GraphRun {
 public:
  explicit GraphRun(CollectiveResources& resources);
  GraphRun(const GraphRun&) = delete;
  GraphRun& operator=(const GraphRun&) = delete;

  /// The arguments must last until the run has finished.
  void start(const Schedule& schedule, const Operands& operands, const CallAddress& address);
  /// A step's error is thrown only at the end, so that no other rank is left waiting.
  Advance advance();
  /// In place of `advance`, on all ranks, for a schedule that uses no bank.
  void skip() { leave_line(); }
  void trim();
  [[nodiscard]] WaitReason wait_reason() const;

 private:
  struct Lane final : RequestObserver {
    void on_complete(const Request& request) override;
    [[nodiscard]] const Group* members() const override { return run->address_.group; }
    void finish(StepIndex step);
    Recorded record(StepIndex step) {
      return Recorded{is_recording() ? events.begin_step(step) : nullptr};
    }

    GraphRun* run = nullptr;
    const Plan* plan = nullptr;
    std::size_t fragment = 0;
    std::size_t unfinished = 0;
    /// How many of the unfinished steps are sends from scratch that have been posted.
    std::size_t leaving = 0;
    Frame frame;
    Reservation reservation;
    /// For each step, how many others it still waits for, or `done`.
    std::vector<std::uint32_t> awaited;
    static constexpr std::uint32_t done = ~0U;
    Queue<StepIndex> ready;
    /// The waits on the bank that have begun.
    std::vector<std::pair<StepIndex, WaitCondition>> waits;
    GraphEvents events;
  };

  Lane& lane_of(std::size_t fragment) { return lanes_[fragment % width_]; }
  Advance advance_fragments();
  /// Replaces `advance_fragments` once a member has been lost. It begins no more steps.
  Advance wind_down(const std::exception_ptr& loss);
  bool try_begin_fragment();
  bool try_admit(Lane& lane);
  void end_fragment(Lane& lane);
  void leave_line();
  /// For a run with nothing in flight.
  Advance finish();
  [[nodiscard]] bool is_result_ready();
  void begin_fragment(Lane& lane);
  /// Says whether any step was done or begun.
  bool run_ready_steps(Lane& lane);
  /// Has the thread pool do the long computations among the ready steps, if there are several.
  void share_ready_steps(Lane& lane);
  /// Says whether the step is done; else the lane hears of its end later.
  bool perform(Lane& lane, StepIndex index);
  void compute(Lane& lane, const Step& step);
  bool send(Lane& lane, StepIndex index);
  void receive(Lane& lane, StepIndex index);
  void note_spare_room(const Slice& room, Bytes filled);
  [[nodiscard]] Envelope envelope_of(const Lane& lane, const Step& step, Process sender) const;
  Request& request_for(Lane& lane, StepIndex index, Request::Kind kind);

  // graph_run_remote.cpp, for a schedule that exposes memory
  struct DropRemote {
    void operator()(RemoteRun* run) const;
  };
  void start_remote();
  Advance advance_remote();
  void release_remote();

  CollectiveResources& resources_;
  Context& context_;
  const Schedule* schedule_ = nullptr;
  const Operands* operands_ = nullptr;
  CallAddress address_;
  /// Fragments begin in order and end in order, so all ranks have the oldest one in flight.
  std::size_t next_fragment_ = 0;
  std::size_t ended_fragments_ = 0;
  /// How many of the lanes this run uses.
  std::size_t width_ = 0;
  std::size_t open_messages_ = 0;
  std::vector<Lane> lanes_;
  Resources needs_;
  CallQueue::Place place_;
  std::vector<StepIndex> shared_steps_;
  /// By output block of a v form, the room that its message has left unfilled. Mostly empty.
  std::vector<std::size_t> spare_room_;
  std::optional<BankSteps> bank_steps_;
  std::exception_ptr error_;
  bool is_remote_admitted_ = false;
  /// Made on first need.
  std::unique_ptr<RemoteRun, DropRemote> remote_;
};

}  // namespace weft::impl
