// How a `GraphRun` runs a schedule that exposes memory: in one lane, so one fragment at a time.
#include <utility>

#include "coll/remote_run.hpp"
#include "coll/resources.hpp"
#include "progress/context.hpp"

namespace weft::impl {

void GraphRun::DropRemote::operator()(RemoteRun* run) const { delete run; }

void GraphRun::start_remote() {
  if (!remote_) remote_.reset(new RemoteRun{context_.p2p(), context_.rma(), error_});
  remote_->start(*schedule_, *operands_, address_);
}

// Memory is exposed only once the call is admitted, and one reservation serves all its fragments.
Advance GraphRun::advance_remote() {
  Lane& lane = lanes_[0];
  if (!is_remote_admitted_) {
    if (!try_admit(lane)) return Advance::stalled;
    is_remote_admitted_ = true;
    start_remote();
  }
  if (!remote_->is_due()) return Advance::stalled;
  Advance outcome = Advance::stalled;
  while (lane.unfinished != 0 || next_fragment_ != schedule_->fragments) {
    if (lane.unfinished == 0) {
      begin_fragment(lane);
      remote_->begin_fragment(lane.fragment, lane.frame);
    } else if (!lane.ready.empty()) {
      const StepIndex step = lane.ready.pop();
      const Recorded recorded = lane.record(step);
      const bool reaches_out = is_remote(lane.plan->steps[step].action);
      if (reaches_out ? remote_->perform(step) : perform(lane, step)) lane.finish(step);
    } else if (const StepIndex step = remote_->take_finished(); step != no_step) {
      lane.finish(step);
    } else {
      return outcome;
    }
    outcome = Advance::moved;
  }
  if (!remote_->try_end()) return outcome;
  resources_.admission().take_back(lane.reservation);
  return finish();
}

void GraphRun::release_remote() { remote_->release(); }

}  // namespace weft::impl
