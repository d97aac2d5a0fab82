// The builder's steps that reach into another rank's memory.
#include <utility>

#include "base/error.hpp"
#include "plan/ir/builder.hpp"

namespace weft::impl {

void PlanBuilder::expose_output(int blocks) {
  if (blocks < 1) fail(Errc::argument, "cannot expose {} blocks of output", blocks);
  expose(Space::output);
  plan_.exposed_blocks = blocks;
}

void PlanBuilder::expose_scratch() { expose(Space::scratch); }

void PlanBuilder::expose(Space space) {
  if (plan_.exposed.value_or(space) != space) {
    fail(Errc::argument, "a plan cannot expose both its output and its scratch");
  }
  plan_.exposed = space;
  plan_.has_messages = true;
}

StepIndex PlanBuilder::put(Slice target, Rank owner, Slice source) {
  if (source.size != target.size) {
    fail(Errc::argument, "cannot put {} bytes into {}", source.size, target.size);
  }
  if (source.size == 0) return no_step;
  if (target.space != plan_.exposed) {
    fail(Errc::argument, "cannot put into a space that the plan has not exposed");
  }
  return add_remote({.action = Action::put, .peer = owner, .target = target, .first = source}, {});
}

StepIndex PlanBuilder::remote_signal(Rank to, std::uint16_t counter,
                                     std::initializer_list<Slice> released) {
  return add_remote({.action = Action::remote_signal, .index = counter, .peer = to}, released);
}

StepIndex PlanBuilder::remote_wait(Rank from, std::uint16_t counter,
                                   std::initializer_list<Slice> acquired) {
  return add_remote({.action = Action::remote_wait, .index = counter, .peer = from}, acquired);
}

StepIndex PlanBuilder::add_remote(const Step& step, std::initializer_list<Slice> changing_hands) {
  if (step.peer == no_rank) return no_step;
  if (!plan_.exposed) fail(Errc::argument, "a plan with remote steps must first expose a space");
  if (step.index >= counters_per_partner) {
    fail(Errc::argument, "there is no counter {}: a rank has {} for each partner", step.index,
         counters_per_partner);
  }
  const auto index = static_cast<StepIndex>(plan_.steps.size());
  plan_.steps.push_back(step);
  hazards_.read(index, step.first);
  for (const Slice slice : changing_hands) hazards_.write(index, slice);
  StepIndex& last = last_remote_steps_.try_emplace(step.peer, no_step).first->second;
  hazards_.order(std::exchange(last, index), index);
  return index;
}

}  // namespace weft::impl
