// Performs the remote steps of a `GraphRun`, whose fragments then run one at a time.
#pragma once

#include <exception>
#include <memory>

#include "coll/graph_run.hpp"
#include "coll/steps/exposed_space.hpp"

namespace weft::impl {

/// A plan that exposes its scratch runs in the communicator's exposed bank, whose descriptors are
/// exchanged once. A plan that exposes its output exchanges them in each call. A persistent call
/// has a space of its own either way, from its first start until it is freed.
class RemoteRun final : rma::Observer, RequestObserver {
 public:
  /// Stores the first error of each run in `error`.
  RemoteRun(PointToPoint& p2p, rma::Access& access, std::exception_ptr& error)
      : p2p_{p2p}, access_{access}, error_{error} {}
  RemoteRun(const RemoteRun&) = delete;
  RemoteRun& operator=(const RemoteRun&) = delete;

  /// As in `GraphRun`.
  void start(const Schedule& schedule, const Operands& operands, const CallAddress& address);
  /// Whether the earlier calls in the same space have ended.
  [[nodiscard]] bool is_due() const { return space_->is_due(first_sequence_number_); }
  /// Points the frame at the bank, if the plan exposes its scratch.
  void begin_fragment(std::size_t fragment, Frame& frame);
  /// Says whether the step is done; else `take_finished` will return it.
  bool perform(StepIndex index);
  /// `no_step` if there is none.
  StepIndex take_finished();
  /// Once all steps are done. Says whether the run has ended.
  bool try_end();
  /// The call will not be started again.
  void release();

 private:
  ExposedSpace& choose_space(const Operands& operands);
  void greet(StepIndex first_step);
  Request& request_for(Request::Kind kind, Rank partner, Process sender);
  void put(StepIndex index, ExposedSpace::Partner& partner);
  void signal(StepIndex label, std::uint16_t counter, ExposedSpace::Partner& partner);
  [[nodiscard]] const Step* signal_after(StepIndex put) const;
  void note(const std::exception_ptr& error);

  void on_ended(const rma::Ended& ended) override;
  void on_complete(const Request& request) override;

  PointToPoint& p2p_;
  rma::Access& access_;
  std::exception_ptr& error_;
  const Schedule* schedule_ = nullptr;
  CallAddress address_;
  Rank rank_{};

  ExposedSpace own_space_;
  /// The communicator may replace its bank with a larger one while this run is still in it.
  std::shared_ptr<ExposedSpace> bank_;
  ExposedSpace* space_ = nullptr;
  std::uint64_t first_sequence_number_ = 0;

  const Plan* plan_ = nullptr;
  const Frame* frame_ = nullptr;
  std::uint64_t sequence_number_ = 0;
  std::size_t open_greetings_ = 0;
  Queue<StepIndex> finished_;
};

}  // namespace weft::impl
