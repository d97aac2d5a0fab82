#include "comm/calls/blocking_exchange.hpp"

#include "comm/calls/addressing.hpp"
#include "comm/calls/wait_reasons.hpp"
#include "comm/collective_state.hpp"
#include "progress/start_policy.hpp"

namespace weft::impl {
namespace {

class BlockingExchange {
 public:
  BlockingExchange(Communicator& communicator, const Frame& frame, const CallAddress& address)
      : communicator_{communicator}, frame_{frame}, address_{address} {}
  /// Requests are left only if a wait was given up.
  ~BlockingExchange() {
    for (const auto& [request, step] : open_) abandon(*request);
    open_.clear();
  }
  BlockingExchange(const BlockingExchange&) = delete;
  BlockingExchange& operator=(const BlockingExchange&) = delete;

  // The copies come between, while the messages travel.
  void run() {
    const std::span<const Step> steps{frame_.plan->steps};
    open_.reserve(steps.size());
    send_all(steps);
    for (const Step& step : steps) {
      if (step.action == Action::copy) keep_error_of([&] { frame_.compute(step); });
    }
    for (const Step& step : steps) {
      if (step.action == Action::recv) receive(step);
    }
    while (!open_.empty()) finish_last();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void send_all(std::span<const Step> steps) {
    const auto entered = context_.enter();
    for (const Step& step : steps) {
      if (step.action != Action::send) continue;
      const View data = frame_.view_of(step.first);
      if (data.size == 0 && is_void(step, frame_)) continue;
      const Destination to{(*address_.group)[step.peer],
                           address_.envelope_of(address_.self, detail_of(step, frame_))};
      if (context_.p2p().try_send(to.process, to.envelope, data)) continue;
      open(new_send(communicator_, data, to, SendMode::standard), step);
    }
  }

  void receive(const Step& step) {
    const View data = frame_.view_of(step.target);
    if (data.size == 0 && is_void(step, frame_)) return;
    const Process from = (*address_.group)[step.peer];
    const Envelope key = address_.envelope_of(from, detail_of(step, frame_));
    if (Status status;
        open_.empty() && context_.try_receive(communicator_.failure, from, key, data, status))
      return;
    const auto entered = context_.enter();
    open(new_receive(communicator_, data, key), step);
  }

  [[gnu::noinline]] void open(Request& request, const Step& step) {
    open_.emplace_back(&request, &step);
    activate(context_, request);
  }

  // From the last, so that a report names a receive. A send may merely wait for a late receiver.
  void finish_last() {
    Request& request = *open_.back().first;
    const Step& step = *open_.back().second;
    context_.wait_until(
        [&] { return is_complete(request); },
        Described{
            [&] { return awaiting_collective(communicator_, WaitReason::in(*frame_.plan, step)); },
            [&] { return holdup_of(request); }});
    open_.pop_back();
    keep_error_of([&] {
      Status status;
      finish(request, status);
    });
  }

  void keep_error_of(const auto& work) try { work(); } catch (const Error&) {
    if (!error_) error_ = std::current_exception();
  }

  Communicator& communicator_;
  Context& context_ = communicator_.context();
  const Frame& frame_;
  const CallAddress& address_;
  decltype(CollectiveState::open_messages)& open_ = communicator_.collective_state().open_messages;
  std::exception_ptr error_;
};

}  // namespace

void run_exchange(Communicator& communicator, const SizedSchedule& schedule,
                  const Operands& operands, const CallAddress& address) {
  const Frame frame{.operands = &operands, .plan = &schedule->last, .length = schedule.length};
  BlockingExchange{communicator, frame, address}.run();
}

}  // namespace weft::impl
