#include "coll/triggered_run.hpp"

#include <algorithm>
#include <span>

#include "base/float_modes.hpp"
#include "coll/resources.hpp"
#include "progress/context.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t most_scratch_in_flight = 16 << 20;

Resources card_needs_of(const Schedule& schedule) {
  const auto& [body, last] = std::tie(schedule.body_chain, schedule.last_chain);
  const std::size_t slots = std::max(body.slots(), last.slots()) + Batch::delivery_slots;
  return {
      .credits = slots,
      .card_slots = slots,
      .card_counters = std::max(body.totals.size(), last.totals.size()) + Batch::delivery_counters};
}

}  // namespace

TriggeredRun::TriggeredRun(CollectiveResources& resources)
    : resources_{resources}, context_{resources.context()}, card_{*context_.card()} {}

void TriggeredRun::assign(const Schedule& schedule, const Operands& operands,
                          const CallAddress& address) {
  schedule_ = &schedule;
  operands_ = &operands;
  address_ = address;
  binding_ = {.atomic = card_.atomic_for(operands.reduction),
              .group = address.group,
              .communicator = Envelope{address.context_id}.communicator(),
              .is_persistent = is_persistent(),
              .call = address.call,
              .signature_hash = address.signature_hash};
  needs_ = card_needs_of(schedule);
  width_ = choose_width();
  if (lanes_.size() < width_) lanes_.resize(width_);
  if (is_persistent()) open();
}

// The more fragments the card holds, the further it gets without a thread.
std::size_t TriggeredRun::choose_width() const {
  const std::size_t fitting =
      std::min({card_.room().slots / needs_.card_slots, Binding::most_fragments_in_flight,
                most_scratch_in_flight / (chain_scratch_for(*schedule_) + 1)});
  const std::size_t most = schedule_->is_mixed ? schedule_->fragments_in_flight : fitting;
  return std::clamp<std::size_t>(std::min(fitting, most), 1, schedule_->fragments);
}

void TriggeredRun::open() {
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    if (!lane.batch) lane.batch = card_.make_batch();
    for (const Chain* const chain : {&schedule_->body_chain, &schedule_->last_chain}) {
      lane.batch->prepare(*chain, *address_.group);
      lane.host_steps.reserve(chain->processor_steps);
    }
  }
  buffers_.open(card_, {*schedule_, *operands_, width_, binding_.atomic.size,
                        is_persistent() ? nullptr : &resources_.card_bank()});
}

void TriggeredRun::start() {
  next_fragment_ = 0;
  ended_fragments_ = 0;
  binding_.reduces_on_host = binding_.atomic.offload.atomics == Atomics::in_order &&
                             own_float_modes() != FloatModes::standard;
  bank_steps_.reset();
  if (schedule_->is_mixed) {
    bank_steps_.emplace(*schedule_, *address_.bank, *address_.placement, address_.signature_hash);
  }
  if (address_.call_queue != nullptr) address_.call_queue->join(place_);
}

Advance TriggeredRun::advance() {
  try {
    const Advance outcome = advance_fragments();
    if (outcome != Advance::finished) return outcome;
    buffers_.unpack();
  } catch (...) {
    if (next_fragment_ != ended_fragments_) card_.shut(std::current_exception());
    error_ = std::current_exception();
  }
  stop();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  return Advance::finished;
}

Advance TriggeredRun::advance_fragments() {
  bool moved = false;
  while (try_begin_fragment()) moved = true;
  if (next_fragment_ != ended_fragments_) card_.check();
  for (std::size_t fragment = ended_fragments_; fragment < next_fragment_; ++fragment) {
    Lane& lane = lane_of(fragment);
    if (!lane.is_queued) lane.is_queued = lane.batch->try_queue();
    moved |= do_host_steps(lane);
    if (fragment != ended_fragments_ || !lane.batch->has_ended()) continue;
    end_fragment(lane);
    moved = true;
  }
  if (ended_fragments_ == schedule_->fragments) return Advance::finished;
  return moved ? Advance::moved : Advance::stalled;
}

bool TriggeredRun::try_begin_fragment() {
  if (next_fragment_ == std::min(schedule_->fragments, ended_fragments_ + width_)) return false;
  const bool is_alone = next_fragment_ == ended_fragments_;
  if (!is_alone && !lane_of(next_fragment_ - 1).is_queued) return false;
  Lane& lane = lane_of(next_fragment_);
  if (bank_steps_ && !bank_steps_->try_begin(next_fragment_, lane.frame)) return false;
  if (!resources_.admission().try_admit({address_.call_queue, place_, is_alone}, needs_,
                                        lane.reservation)) {
    return false;
  }
  if (!buffers_.is_open()) open();
  if (next_fragment_ == 0) buffers_.pack();
  begin_fragment(lane);
  return true;
}

void TriggeredRun::begin_fragment(Lane& lane) {
  lane.fragment = binding_.fragment = next_fragment_;
  lane.chain = &schedule_->chain_of(lane.fragment);
  lane.frame.operands = &buffers_.operands();
  lane.frame.offset = lane.fragment * schedule_->fragment_size;
  buffers_.bind(binding_, lane.frame.offset, lane.fragment % width_);
  lane.frame.scratch = binding_.address_of({Space::scratch}).local;
  lane.host_steps.clear();
  for (const Deferred& operation : lane.chain->operations) {
    if (binding_.is_host_step(operation)) lane.host_steps.push_back(&operation);
  }
  lane.batch->begin(*lane.chain, binding_);
  ++next_fragment_;
  lane.is_queued = lane.batch->try_queue();
}

// One pass is enough, since each host step comes after those that it waits for.
bool TriggeredRun::do_host_steps(Lane& lane) {
  return std::erase_if(lane.host_steps, [&](const Deferred* host_step) {
           return try_host_step(lane, *host_step);
         }) != 0;
}

bool TriggeredRun::try_host_step(Lane& lane, const Deferred& host_step) {
  if (!lane.batch->has_fired(host_step.trigger)) return false;
  const Step step = bank_steps_ ? bank_steps_->localized(host_step.step) : host_step.step;
  if (step.action == Action::copy) {
    lane.frame.copy(step);
  } else if (step.action == Action::reduce) {
    std::optional<Unlocked> unlocked;
    if (operands_->reduction.runs_user_code()) unlocked.emplace(context_.lock());
    lane.frame.reduce(step, error_);
  } else if (bank_steps_ && step.action == Action::signal) {
    bank_steps_->signal(lane.fragment, lane.frame, step);
  } else if (bank_steps_ &&
             !bank_steps_->end_of_wait(lane.fragment, lane.frame, step).is_reached()) {
    return false;
  }
  lane.batch->count(host_step.counter);
  return true;
}

void TriggeredRun::end_fragment(Lane& lane) {
  lane.batch->end();
  if (bank_steps_) bank_steps_->end(lane.fragment);
  resources_.admission().take_back(lane.reservation);
  ++ended_fragments_;
}

void TriggeredRun::stop() {
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    if (lane.batch) lane.batch->end();
    resources_.admission().take_back(lane.reservation);
  }
  if (place_.running.is_linked()) address_.call_queue->leave(place_);
  if (!is_persistent()) buffers_.close();
}

void TriggeredRun::release() { buffers_.close(); }

bool TriggeredRun::needs_thread() const {
  if (ended_fragments_ == schedule_->fragments) return false;
  if (binding_.reduces_on_host || buffers_.needs_unpacking()) return true;
  return next_fragment_ != schedule_->fragments || !lane_of(next_fragment_ - 1).is_queued ||
         schedule_->body_chain.processor_steps + schedule_->last_chain.processor_steps != 0;
}

// Only a counter with a single receive shows which peer is awaited.
WaitReason TriggeredRun::wait_reason() const {
  if (next_fragment_ == ended_fragments_) return {WaitReason::Kind::buffer};
  const Lane& lane = lane_of(ended_fragments_);
  const std::vector<Deferred>& operations = lane.chain->operations;
  const auto held_at = [&](const Deferred& operation) {
    return WaitReason{WaitReason::Kind::step,
                      static_cast<std::size_t>(&operation - operations.data()), operations.size(),
                      operation.step.action, operation.step.peer};
  };
  for (const Deferred* const host_step : lane.host_steps) {
    if (host_step->step.action == Action::wait && lane.batch->has_fired(host_step->trigger)) {
      return held_at(*host_step);
    }
  }
  for (const Deferred& operation : operations) {
    if (operation.work == Work::receive && lane.chain->totals[operation.counter] == 1 &&
        !lane.batch->has_fired({operation.counter, 1})) {
      return held_at(operation);
    }
  }
  return {};
}

}  // namespace weft::impl
