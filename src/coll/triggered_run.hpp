// Runs a schedule that has chains, by handing its fragments to the card. It needs its context held.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "coll/graph_run.hpp"
#include "coll/steps/card_buffers.hpp"

namespace weft::impl {

class TriggeredRun {
 public:
  explicit TriggeredRun(CollectiveResources& resources);

  /// The arguments must last until `release`. A persistent call gets all its memory now.
  void assign(const Schedule& schedule, const Operands& operands, const CallAddress& address);
  void start();
  /// An operator's error is thrown only at the end, so that no other rank is left waiting.
  Advance advance();
  void release();

  /// Whether the card would stop short of the result, unless somebody advances the run.
  [[nodiscard]] bool needs_thread() const;
  [[nodiscard]] WaitReason wait_reason() const;

 private:
  struct Lane {
    std::unique_ptr<Batch> batch;
    const Chain* chain = nullptr;
    std::size_t fragment = 0;
    bool is_queued = false;
    Reservation reservation;
    Frame frame;
    /// The processor's steps that are still to do.
    std::vector<const Deferred*> host_steps;
  };

  [[nodiscard]] bool is_persistent() const { return address_.call_queue == nullptr; }
  Lane& lane_of(std::size_t fragment) { return lanes_[fragment % width_]; }
  [[nodiscard]] const Lane& lane_of(std::size_t fragment) const {
    return lanes_[fragment % width_];
  }
  [[nodiscard]] std::size_t choose_width() const;
  void open();
  Advance advance_fragments();
  bool try_begin_fragment();
  void begin_fragment(Lane& lane);
  /// Says whether any host step was done.
  bool do_host_steps(Lane& lane);
  bool try_host_step(Lane& lane, const Deferred& host_step);
  void end_fragment(Lane& lane);
  /// Gives back all that the run holds, whether or not it has come to its end.
  void stop();

  CollectiveResources& resources_;
  Context& context_;
  Card& card_;
  const Schedule* schedule_ = nullptr;
  const Operands* operands_ = nullptr;
  CallAddress address_;
  /// Its addresses and fragment number are those of the latest fragment.
  Binding binding_;
  Resources needs_;
  /// As in `GraphRun`, fragments begin in order and end in order.
  std::size_t next_fragment_ = 0;
  std::size_t ended_fragments_ = 0;
  std::size_t width_ = 0;
  std::vector<Lane> lanes_;
  CardBuffers buffers_;
  CallQueue::Place place_;
  std::optional<BankSteps> bank_steps_;
  std::exception_ptr error_;
};

}  // namespace weft::impl
