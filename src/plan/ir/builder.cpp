#include "plan/ir/builder.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "plan/ir/blocks.hpp"

namespace weft::impl {
namespace {

void check_counter(std::uint16_t counter) {
  if (counter >= counters_per_slot) {
    fail(Errc::argument, "there is no counter {}: a slot has {}", counter, counters_per_slot);
  }
}

}  // namespace

void refuse_own_block(std::size_t size, std::size_t room) {
  fail(Errc::truncated, "this rank gives itself {} bytes but has room for {}", size, room);
}

PlanBuilder::PlanBuilder(Bytes block_size, Bytes element_size)
    : element_size_{element_size}, hazards_{block_size, &memory_} {}

StepIndex PlanBuilder::send(Slice data, Rank to) {
  if (data.size == 0) return no_step;
  return add_message({.action = Action::send, .peer = to, .first = data});
}

StepIndex PlanBuilder::recv(Slice data, Rank from) {
  if (data.size == 0) return no_step;
  return add_message({.action = Action::recv, .peer = from, .target = data});
}

StepIndex PlanBuilder::send_token(Rank to) {
  return add_message({.action = Action::send, .peer = to});
}

StepIndex PlanBuilder::recv_token(Rank from) {
  return add_message({.action = Action::recv, .peer = from});
}

StepIndex PlanBuilder::copy(Slice target, Slice source) {
  if (source.size > target.size) refuse_own_block(source.size, target.size);
  target.size = source.size;
  if (source.size == 0 || source == target) return no_step;
  return add({.action = Action::copy, .target = target, .first = source});
}

StepIndex PlanBuilder::reduce(Slice target, Slice first, Slice second) {
  if (first.size != target.size || second.size != target.size) {
    fail(Errc::argument, "cannot reduce {} and {} bytes into {}", first.size, second.size,
         target.size);
  }
  if (target.size == 0) return no_step;
  return add({.action = Action::reduce, .target = target, .first = first, .second = second});
}

StepIndex PlanBuilder::signal(std::uint16_t counter, std::initializer_list<Slice> published) {
  check_counter(counter);
  const StepIndex step = add({.action = Action::signal, .index = counter});
  for (const Slice slice : published) hazards_.read(step, slice);
  return step;
}

StepIndex PlanBuilder::wait(Rank peer, std::uint16_t counter,
                            std::initializer_list<Slice> acquired) {
  check_counter(counter);
  const StepIndex step = add({.action = Action::wait, .index = counter, .peer = peer});
  // As far as this rank can tell, the wait is what fills these slices.
  for (const Slice slice : acquired) hazards_.write(step, slice);
  return step;
}

void PlanBuilder::after(StepIndex step, StepIndex earlier) {
  if (step == no_step || earlier == no_step) return;
  if (earlier >= step || step >= plan_.steps.size()) {
    fail(Errc::argument, "step {} cannot follow step {}: it must be written later", step, earlier);
  }
  hazards_.order(earlier, step);
}

Slice PlanBuilder::scratch(std::size_t size) {
  return size == 0 ? Slice{} : take_scratch(plan_.scratch_size, size);
}

void PlanBuilder::use_counter(std::uint16_t counter, StepIndex first) {
  for (Step& step : std::span{plan_.steps}.subspan(first)) {
    if (step.action == Action::signal || step.action == Action::wait) step.index = counter;
  }
}

Plan PlanBuilder::finish() && {
  const auto dependencies = hazards_.take_dependencies();
  plan_.dependency_counts.resize(plan_.steps.size());
  plan_.dependent_starts.resize(plan_.steps.size() + 1);
  plan_.dependent_lists.reserve(dependencies.size());
  for (const auto [earlier, later] : dependencies) {
    ++plan_.dependency_counts[later];
    ++plan_.dependent_starts[earlier + 1];
    plan_.dependent_lists.push_back(later);
  }
  auto& starts = plan_.dependent_starts;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return std::move(plan_);
}

StepIndex PlanBuilder::add(const Step& step) {
  const auto index = static_cast<StepIndex>(plan_.steps.size());
  plan_.steps.push_back(step);
  plan_.writes_bank |= writes_bank(step);
  hazards_.read(index, step.first);
  hazards_.read(index, step.second);
  hazards_.write(index, step.target);
  return index;
}

StepIndex PlanBuilder::add_message(Step step) {
  if (step.peer == no_rank) return no_step;
  const std::uint32_t ordinal = message_counts_[{step.action, step.peer}]++;
  if (ordinal > std::numeric_limits<decltype(step.index)>::max()) {
    fail(Errc::unsupported, "a collective has at most {} messages each way with rank {}", ordinal,
         int{step.peer});
  }
  step.index = static_cast<std::uint16_t>(ordinal);
  plan_.has_messages = true;
  return add(step);
}

// The builder's steps that reach into another rank's memory.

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
