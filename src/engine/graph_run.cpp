#include "engine/graph_run.hpp"

#include <algorithm>
#include <span>

#include "engine/context.hpp"

namespace weft::impl {

void GraphRun::start(const Schedule& schedule, const Operands& operands,
                     const CallAddress& address) {
  schedule_ = &schedule;
  operands_ = &operands;
  address_ = address;
  next_fragment_ = 0;
  // All memory is taken now, while failing leaves nothing half done.
  for (Lane& lane : std::span{lanes_}.first(std::min(lanes_.size(), schedule.fragments))) {
    lane.frame = {.operands = &operands, .scratch = lane.scratch.reserve(scratch_for(schedule))};
    lane.awaited.reserve(std::max(schedule.body.steps.size(), schedule.last.steps.size()));
    lane.error = &error_;
  }
  if (schedule.last.exposed) start_remote();
}

void GraphRun::trim() {
  for (Lane& lane : lanes_) lane.scratch.trim();
  if (remote_) release_remote();
}

Advance GraphRun::advance() {
  if (schedule_->last.exposed) return advance_remote();
  Advance outcome = Advance::stalled;
  while (next_fragment_ < schedule_->fragments) {
    Lane& lane = lanes_[next_fragment_ % lanes_.size()];
    if (lane.unfinished != 0) break;
    begin_fragment(lane);
    outcome = Advance::moved;
  }

  bool finished = next_fragment_ == schedule_->fragments;
  // The oldest fragment goes first.
  for (std::size_t age = std::min(lanes_.size(), next_fragment_); age > 0; --age) {
    Lane& lane = lanes_[(next_fragment_ - age) % lanes_.size()];
    while (!lane.ready.empty()) {
      const StepIndex step = lane.ready.pop();
      if (perform(lane, step)) lane.finish(step);
      outcome = Advance::moved;
    }
    finished = finished && lane.unfinished == 0;
  }
  if (!finished) return outcome;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  return Advance::finished;
}

void GraphRun::begin_fragment(Lane& lane) {
  lane.fragment = next_fragment_++;
  lane.plan = &schedule_->plan_of(lane.fragment);
  lane.frame.offset = lane.fragment * schedule_->fragment_size;
  lane.unfinished = lane.plan->steps.size();
  lane.awaited = lane.plan->dependency_counts;
  for (StepIndex step = 0; step < lane.unfinished; ++step) {
    if (lane.awaited[step] == 0) lane.ready.push(step);
  }
}

bool GraphRun::perform(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  if (step.action == Action::send) return send(lane, index);
  if (step.action == Action::recv) {
    receive(lane, index);
    return false;
  }
  if (step.action == Action::copy) {
    lane.frame.copy(step);
  } else if (operands_->reduction.runs_user_code()) {
    std::exception_ptr thrown;
    {
      const Unlocked unlocked{context_.lock()};
      lane.frame.reduce(step, thrown);
    }
    if (!error_) error_ = thrown;
  } else {
    lane.frame.reduce(step, error_);
  }
  return true;
}

bool GraphRun::send(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  const Process destination = (*address_.group)[step.peer];
  const Envelope envelope = envelope_of(lane, step, address_.self);
  const View data = lane.frame.view_of(step.first);
  if (context_.messenger().try_send(destination, envelope, data)) return true;

  Request& request = request_for(lane, index, Request::Kind::send);
  request.key = envelope;
  request.peer = destination;
  request.data = data;
  context_.messenger().send(request);
  return false;
}

void GraphRun::receive(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  Request& request = request_for(lane, index, Request::Kind::receive);
  request.key = envelope_of(lane, step, (*address_.group)[step.peer]);
  request.data = lane.frame.view_of(step.target);
  context_.messenger().receive(request);
}

// Fragment numbers wrap around, which is safe because equal envelopes match in order.
Envelope GraphRun::envelope_of(const Lane& lane, const Step& step, Process sender) const {
  const std::uint64_t tag =
      std::uint64_t{address_.call} << 32 | (lane.fragment & 0x7fff) << 16 | step.index;
  return {address_.channel, Rank{sender}, tag};
}

Request& GraphRun::request_for(Lane& lane, StepIndex index, Request::Kind kind) {
  Request& request = context_.messenger().requests().take(kind, *address_.scope);
  request.observer = &lane;
  request.label = index;
  return request;
}

void GraphRun::Lane::on_complete(const Request& request) {
  if (request.error && !*error) *error = request.error;
  finish(request.label);
}

void GraphRun::Lane::finish(StepIndex step) {
  --unfinished;
  for (const StepIndex dependent : plan->dependents(step)) {
    if (--awaited[dependent] == 0) ready.push(dependent);
  }
}

}  // namespace weft::impl
