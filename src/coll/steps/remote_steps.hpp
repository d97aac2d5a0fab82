// The back end for puts, remote signals and remote waits. Their fragments run one at a time.
#pragma once

#include <optional>

#include "coll/steps/exposed_space.hpp"
#include "coll/steps/message_steps.hpp"

namespace weft::impl {

/// A plan that exposes its scratch runs in the communicator's exposed bank, whose descriptors are
/// exchanged once. A plan that exposes its output exchanges them in each call. A persistent call
/// has a space of its own either way, from its first start until it is freed.
class RemoteSteps final : rma::Observer, RequestObserver {
 public:
  /// Stores the first error of each run in `error`.
  RemoteSteps(MessageSteps& messages, rma::Access& access, std::exception_ptr& error)
      : messages_{messages}, access_{access}, error_{error} {}
  RemoteSteps(const RemoteSteps&) = delete;
  RemoteSteps& operator=(const RemoteSteps&) = delete;

  /// For each run, once it is admitted. The arguments must last until its end.
  void start(const Schedule& schedule, const Operands& operands, const CallAddress& address);
  /// Says whether the fragment's steps may run, which they may once the earlier calls in the same
  /// space have ended. Points the frame at the bank, if the plan exposes its scratch.
  bool try_begin(Frame& frame);
  /// Says whether the step is done; else `take_finished` will return it.
  bool perform(StepIndex index);
  std::optional<StepIndex> take_finished();
  /// Once all its steps are done. Says whether the fragment has ended.
  bool try_end(const Frame& frame);
  /// For a communicator that has failed. Says whether nothing is in flight, and then withdraws.
  bool try_to_give_up();
  /// The call will not be started again.
  void release();

 private:
  ExposedSpace& choose_space(const Operands& operands);
  void greet(StepIndex first_step);
  void put(StepIndex index, ExposedSpace::Peer& partner);
  void signal(StepIndex label, std::uint16_t counter, ExposedSpace::Peer& partner);
  [[nodiscard]] const Step* signal_after(StepIndex put) const;
  void note(const std::exception_ptr& error);

  void on_ended(const rma::Ended& ended) override;
  void on_complete(const Request& request) override;

  MessageSteps& messages_;
  rma::Access& access_;
  std::exception_ptr& error_;
  const Schedule* schedule_ = nullptr;
  const CallAddress* address_ = nullptr;
  Rank rank_{};

  ExposedSpace own_space_;
  /// The communicator may replace its bank with a larger one while this run is still in it.
  std::shared_ptr<ExposedSpace> bank_;
  ExposedSpace* space_ = nullptr;
  std::uint64_t first_sequence_number_ = 0;

  /// Null between two fragments.
  const Frame* frame_ = nullptr;
  std::uint64_t sequence_number_ = 0;
  std::size_t open_greetings_ = 0;
  Queue<StepIndex> finished_;
};

}  // namespace weft::impl
