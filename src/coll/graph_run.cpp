#include "coll/graph_run.hpp"

#include <algorithm>
#include <span>

#include "base/float_modes.hpp"
#include "coll/resources.hpp"
#include "progress/contexts.hpp"

namespace weft::impl {

GraphRun::GraphRun(CollectiveResources& resources)
    : resources_{resources}, context_{resources.context()} {}

void GraphRun::start(const Schedule& schedule, const Operands& operands,
                     const CallAddress& address) {
  schedule_ = &schedule;
  operands_ = &operands;
  address_ = address;
  next_fragment_ = 0;
  ended_fragments_ = 0;
  is_remote_admitted_ = false;
  spare_room_.clear();
  width_ = std::min(schedule.fragments_in_flight, schedule.fragments);
  needs_ = needs_of(schedule);
  // This memory is taken now, while failing leaves nothing half done.
  if (lanes_.size() < width_) lanes_.resize(width_);
  const std::size_t steps = std::max(schedule.body.steps.size(), schedule.last.steps.size());
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    lane.frame = {.operands = &operands};
    lane.awaited.reserve(steps);
    if (schedule.is_mixed) lane.waits.reserve(steps);
    lane.run = this;
  }
  bank_steps_.reset();
  if (schedule.is_mixed)
    bank_steps_.emplace(schedule, *address.bank, *address.placement, address.signature_hash);
  if (address.call_queue != nullptr) address.call_queue->join(place_);
}

void GraphRun::trim() {
  if (remote_) release_remote();
}

// Prefers any other begun step to a send, which may merely be waiting for a late receiver.
WaitReason GraphRun::wait_reason() const {
  if (schedule_->last.exposed) return {};
  if (next_fragment_ == ended_fragments_) return {WaitReason::Kind::buffer};
  const Lane& lane = lanes_[ended_fragments_ % width_];
  WaitReason found;
  for (std::size_t index = 0; index < lane.awaited.size(); ++index) {
    if (lane.awaited[index] != 0 || lane.plan->steps[index].peer == no_rank) continue;
    found = WaitReason::in(*lane.plan, lane.plan->steps[index]);
    if (found.action != Action::send) break;
  }
  return found;
}

Advance GraphRun::advance() {
  try {
    if (const auto loss = context_.endpoints().loss_in(*address_.group)) return wind_down(loss);
    return schedule_->last.exposed ? advance_remote() : advance_fragments();
  } catch (...) {
    if (open_messages_ != 0) context_.halt(std::current_exception());
    leave_line();
    for (Lane& lane : std::span{lanes_}.first(width_))
      resources_.admission().take_back(lane.reservation);
    throw;
  }
}

Advance GraphRun::advance_fragments() {
  bool moved = false;
  while (try_begin_fragment()) moved = true;
  for (std::size_t fragment = ended_fragments_; fragment < next_fragment_; ++fragment) {
    Lane& lane = lane_of(fragment);
    moved |= run_ready_steps(lane);
    if (lane.unfinished != 0 || fragment != ended_fragments_) continue;
    end_fragment(lane);
    moved = true;
  }
  if (ended_fragments_ == schedule_->fragments) return finish();
  if (moved) return Advance::moved;
  return is_result_ready() ? Advance::ready : Advance::stalled;
}

Advance GraphRun::wind_down(const std::exception_ptr& loss) {
  if (open_messages_ != 0) return Advance::stalled;
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    lane.unfinished = lane.leaving = 0;
    lane.ready = {};
    lane.waits.clear();
  }
  error_ = nullptr;
  std::rethrow_exception(loss);
}

Advance GraphRun::finish() {
  leave_line();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  return Advance::finished;
}

void GraphRun::leave_line() {
  if (place_.running.is_linked()) address_.call_queue->leave(place_);
}

bool GraphRun::is_result_ready() {
  for (std::size_t fragment = ended_fragments_; fragment < next_fragment_; ++fragment) {
    if (lane_of(fragment).unfinished != lane_of(fragment).leaving) return false;
  }
  return next_fragment_ == schedule_->fragments && !error_;
}

bool GraphRun::try_begin_fragment() {
  if (next_fragment_ == std::min(schedule_->fragments, ended_fragments_ + width_)) return false;
  Lane& lane = lane_of(next_fragment_);
  if (bank_steps_ && !bank_steps_->try_begin(next_fragment_, lane.frame)) return false;
  if (!try_admit(lane)) return false;
  begin_fragment(lane);
  return true;
}

bool GraphRun::try_admit(Lane& lane) {
  const AdmissionControl::Candidate call{address_.call_queue, place_,
                                         next_fragment_ == ended_fragments_};
  if (!resources_.admission().try_admit(call, needs_, lane.reservation)) return false;
  lane.frame.scratch = lane.reservation.staging.reserve(needs_.staging_bytes);
  return true;
}

void GraphRun::end_fragment(Lane& lane) {
  if (bank_steps_) bank_steps_->end(lane.fragment);
  resources_.admission().take_back(lane.reservation);
  ++ended_fragments_;
}

void GraphRun::begin_fragment(Lane& lane) {
  lane.fragment = next_fragment_++;
  lane.plan = &schedule_->plan_of(lane.fragment);
  if (is_recording()) lane.events.begin_fragment(*schedule_, lane.fragment);
  lane.frame.offset = lane.fragment * schedule_->fragment_size;
  lane.unfinished = lane.plan->steps.size();
  lane.awaited = lane.plan->dependency_counts;
  for (StepIndex step = 0; step < lane.unfinished; ++step) {
    if (lane.awaited[step] == 0) lane.ready.push(step);
  }
}

bool GraphRun::run_ready_steps(Lane& lane) {
  bool moved = false;
  const auto try_end = [&](const std::pair<StepIndex, WaitCondition>& wait) {
    if (!wait.second.is_reached()) return false;
    lane.finish(wait.first);
    return moved = true;
  };
  do {
    if (lane.ready.size() > 1 && context_.all().engine().thread_pool().has_workers()) {
      share_ready_steps(lane);
      moved = true;
    }
    while (!lane.ready.empty()) {
      const StepIndex step = lane.ready.pop();
      const Recorded recorded = lane.record(step);
      if (perform(lane, step)) lane.finish(step);
      moved = true;
    }
    std::erase_if(lane.waits, try_end);
  } while (!lane.ready.empty());
  return moved;
}

void GraphRun::share_ready_steps(Lane& lane) {
  struct Computations final : ThreadPool::Work {
    Computations(const GraphRun& shared, Lane& in) : run{shared}, lane{in} {}
    void run_piece(std::size_t index) noexcept override {
      const FloatModesScope scope{float_modes};
      const Recorded recorded = lane.record(run.shared_steps_[index]);
      Step step = lane.plan->steps[run.shared_steps_[index]];
      if (run.bank_steps_) step = run.bank_steps_->localized(step);
      std::exception_ptr never;  // only a user's operator throws
      step.action == Action::copy ? lane.frame.copy(step) : lane.frame.reduce(step, never);
    }
    const GraphRun& run;
    Lane& lane;
    FloatModes float_modes = own_float_modes();
  } computations{*this, lane};

  const bool may_reduce = !operands_->reduction.runs_user_code();
  shared_steps_.clear();
  for (std::size_t turns = lane.ready.size(); turns > 0; --turns) {
    const StepIndex index = lane.ready.pop();
    const Step& step = lane.plan->steps[index];
    if ((step.action == Action::copy || (step.action == Action::reduce && may_reduce)) &&
        step.target.size >= ThreadPool::worth_sharing) {
      shared_steps_.push_back(index);
    } else if (perform(lane, index)) {
      lane.finish(index);
    }
  }
  context_.all().engine().thread_pool().share(computations, shared_steps_.size());
  for (const StepIndex index : shared_steps_) lane.finish(index);
}

bool GraphRun::perform(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  if (step.action == Action::send) return send(lane, index);
  if (step.action == Action::recv) {
    receive(lane, index);
    return false;
  }
  if (!bank_steps_) {
    compute(lane, step);
  } else if (step.action == Action::wait) {
    lane.waits.emplace_back(index, bank_steps_->end_of_wait(lane.fragment, lane.frame, step));
    return false;
  } else if (step.action == Action::signal) {
    bank_steps_->signal(lane.fragment, lane.frame, step);
  } else {
    compute(lane, bank_steps_->localized(step));
  }
  return true;
}

void GraphRun::compute(Lane& lane, const Step& step) {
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
}

bool GraphRun::send(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  const Process destination = (*address_.group)[step.peer];
  const Envelope envelope = envelope_of(lane, step, address_.self);
  View data = lane.frame.view_of(step.first);
  if (!spare_room_.empty() && step.first.space == Space::output) [[unlikely]] {
    data = data.part(0, data.size - spare_room_[step.first.block]);
  }
  if (context_.p2p().try_send(destination, envelope, data)) return true;

  Request& request = request_for(lane, index, Request::Kind::send);
  request.key = envelope;
  request.peer = destination;
  request.data = data;
  if (step.first.space == Space::scratch) ++lane.leaving;
  context_.p2p().send(request);
  return false;
}

void GraphRun::receive(Lane& lane, StepIndex index) {
  const Step& step = lane.plan->steps[index];
  Request& request = request_for(lane, index, Request::Kind::receive);
  request.key = envelope_of(lane, step, (*address_.group)[step.peer]);
  request.data = lane.frame.view_of(step.target);
  context_.p2p().receive(request);
}

// A block that is passed on must not take its spare room along, which would overwrite the next
// rank's.
void GraphRun::note_spare_room(const Slice& room, Bytes filled) {
  if (room.space != Space::output || operands_->output.each.empty()) return;
  spare_room_.resize(operands_->output.each.size());
  spare_room_[room.block] = room.size - filled;
}

// Fragment numbers wrap around, which is safe because equal envelopes match in order.
Envelope GraphRun::envelope_of(const Lane& lane, const Step& step, Process sender) const {
  const auto detail = static_cast<std::uint32_t>((lane.fragment & 0x7f) << 16 | step.index);
  return {address_.context_id, Rank{sender}, address_.tag_for(detail)};
}

Request& GraphRun::request_for(Lane& lane, StepIndex index, Request::Kind kind) {
  Request& request = context_.requests().take(kind, *address_.communicator);
  request.observer = &lane;
  request.label = index;
  ++open_messages_;
  return request;
}

void GraphRun::Lane::on_complete(const Request& request) {
  --run->open_messages_;
  if (request.error) [[unlikely]] {
    if (!run->error_) run->error_ = request.error;
    // What follows this step would pass on data that never came.
    if (run->context_.endpoints().loss_in(*members())) return;
  }
  const Step& step = plan->steps[request.label];
  if (step.action == Action::send && step.first.space == Space::scratch) --leaving;
  if (step.action == Action::recv && request.status.bytes < step.target.size) [[unlikely]] {
    run->note_spare_room(step.target, request.status.bytes);
  }
  finish(request.label);
}

void GraphRun::Lane::finish(StepIndex step) {
  --unfinished;
  awaited[step] = done;
  if (is_recording()) events.end_step(step, unfinished == 0);
  for (const StepIndex dependent : plan->dependents(step)) {
    if (--awaited[dependent] == 0) ready.push(dependent);
  }
}

}  // namespace weft::impl
