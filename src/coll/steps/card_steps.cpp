#include "coll/steps/card_steps.hpp"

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

CardSteps::CardSteps(CollectiveResources& resources)
    : resources_{resources}, card_{*resources.context().card()} {}

void CardSteps::assign(const Schedule& schedule, const Operands& operands,
                       const CallAddress& address) {
  schedule_ = &schedule;
  operands_ = &operands;
  binding_ = {.atomic = card_.atomic_for(operands.reduction),
              .group = address.group,
              .communicator = Envelope{address.context_id}.communicator(),
              .is_persistent = address.call_queue == nullptr,
              .call = address.call,
              .signature_hash = address.signature_hash};
  needs_ = card_needs_of(schedule);
  width_ = choose_width();
  if (lanes_.size() < width_) lanes_.resize(width_);
  if (binding_.is_persistent) open();
}

// The more fragments the card holds, the further it gets without a thread.
std::size_t CardSteps::choose_width() const {
  const std::size_t fitting =
      std::min({card_.room().slots / needs_.card_slots, Binding::most_fragments_in_flight,
                most_scratch_in_flight / (chain_scratch_for(*schedule_) + 1)});
  const std::size_t most = schedule_->is_mixed ? schedule_->fragments_in_flight : fitting;
  return std::clamp<std::size_t>(std::min(fitting, most), 1, schedule_->fragments);
}

void CardSteps::open() {
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    if (!lane.batch) lane.batch = card_.make_batch();
    for (const Chain* const chain : {&schedule_->body_chain, &schedule_->last_chain}) {
      lane.batch->prepare(*chain, *binding_.group);
      lane.host_steps.reserve(chain->processor_steps);
    }
  }
  buffers_.open(card_, {*schedule_, *operands_, width_, binding_.atomic.size,
                        binding_.is_persistent ? nullptr : &resources_.card_bank()});
}

void CardSteps::start() {
  binding_.reduces_on_host = binding_.atomic.offload.atomics == Atomics::in_order &&
                             own_float_modes() != FloatModes::standard;
}

void CardSteps::pack() {
  if (!buffers_.is_open()) open();
  buffers_.pack();
}

void CardSteps::stop() {
  for (Lane& lane : std::span{lanes_}.first(width_)) {
    if (lane.batch) lane.batch->end();
  }
  if (!binding_.is_persistent) buffers_.close();
}

void CardSteps::begin(Frame& frame) {
  Lane& lane = lanes_[frame.fragment % width_];
  const Chain& chain = schedule_->chain_of(frame.fragment);
  binding_.fragment = frame.fragment;
  buffers_.bind(binding_, frame.offset, frame.fragment % width_);
  frame.operands = &buffers_.operands();
  frame.scratch = binding_.address_of({Space::scratch}).local;
  lane.host_steps.clear();
  for (const Deferred& operation : chain.operations) {
    if (binding_.is_host_step(operation)) lane.host_steps.push_back(&operation);
  }
  lane.batch->begin(chain, binding_);
  lane.is_queued = lane.batch->try_queue();
}

bool CardSteps::try_end(const Frame& frame) {
  Batch& batch = *lanes_[frame.fragment % width_].batch;
  if (!batch.has_ended()) return false;
  batch.end();
  return true;
}

bool CardSteps::needs_thread(const FragmentWindow& window) const {
  if (window.is_over()) return false;
  return binding_.reduces_on_host || buffers_.needs_unpacking() || !window.has_begun_all() ||
         !has_queued_all(window) ||
         schedule_->body_chain.processor_steps + schedule_->last_chain.processor_steps != 0;
}

// Only a counter with a single receive shows which peer is awaited.
WaitReason CardSteps::wait_reason(std::size_t fragment) const {
  const Lane& lane = lanes_[fragment % width_];
  const Chain& chain = schedule_->chain_of(fragment);
  const std::vector<Deferred>& operations = chain.operations;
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
    if (operation.work == Work::receive && chain.totals[operation.counter] == 1 &&
        !lane.batch->has_fired({operation.counter, 1})) {
      return held_at(operation);
    }
  }
  return {};
}

}  // namespace weft::impl
