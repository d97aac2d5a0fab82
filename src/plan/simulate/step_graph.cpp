#include "plan/simulate/step_graph.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace weft::impl {

// Each fragment starts with a gate: a vertex that follows the previous gate, and all steps of the
// fragment whose place in the window it takes.
void StepGraph::add_rank(const Schedule& schedule) {
  const std::size_t count = std::min(fragments_, schedule.fragments);
  const std::size_t first = vertices.size();
  const std::size_t first_edge = edges_.size();
  const auto gate_of = [&](std::size_t fragment) {
    if (fragment >= count) return none;
    return static_cast<Index>(first + fragment * (schedule.body.steps.size() + 1));
  };
  for (std::uint32_t fragment = 0; fragment < count; ++fragment) {
    add_fragment(schedule.plan_of(fragment), fragment, gate_of(fragment + 1),
                 gate_of(fragment + window_));
  }
  for (const Index dependent : std::span{edges_}.subspan(first_edge)) ++vertices[dependent].awaited;
  std::ranges::sort(std::span{producers_}.subspan(producer_starts_.back()), {}, &End::label);
  producer_starts_.push_back(producers_.size());
  ++rank_;
}

void StepGraph::add_fragment(const Plan& plan, std::uint32_t fragment, Index next,
                             Index successor) {
  vertices.push_back({.rank = rank_, .first_edge = static_cast<Index>(edges_.size())});
  const auto first = static_cast<Index>(vertices.size());
  for (StepIndex step = 0; step < plan.steps.size(); ++step) {
    if (plan.dependency_counts[step] == 0) edges_.push_back(first + step);
  }
  if (next != none) edges_.push_back(next);
  for (StepIndex step = 0; step < plan.steps.size(); ++step) {
    add_step(plan.steps[step], fragment);
    for (const StepIndex dependent : plan.dependents(step)) edges_.push_back(first + dependent);
    if (plan.dependents(step).empty() && successor != none) edges_.push_back(successor);
  }
}

// A put costs what a send does, and a remote signal what an empty message does.
void StepGraph::add_step(const Step& step, std::uint32_t fragment) {
  const auto index = static_cast<Index>(vertices.size());
  const std::uint32_t number = (is_remote(step.action) ? 1U << 16 : 0) + step.index;
  Work work = Work::touch;
  switch (step.action) {
    case Action::send:
    case Action::remote_signal:
      producers_.push_back({{step.peer, fragment, number}, index});
      [[fallthrough]];
    case Action::put:
      work = Work::send;
      break;
    case Action::recv:
    case Action::remote_wait:
      consumers_.push_back({{rank_, fragment, number}, index});
      work = Work::receive;
      break;
    case Action::signal:
      producers_.push_back({{no_rank, fragment, number}, index});
      work = Work::signal;
      break;
    case Action::wait:
      consumers_.push_back({{no_rank, fragment, number}, index});
      work = Work::wait;
      break;
    case Action::copy:
    case Action::reduce:
      break;
  }
  vertices.push_back({.bytes = static_cast<float>(std::max(step.target.size, step.first.size)),
                      .rank = rank_,
                      .peer = step.peer,
                      .first_edge = static_cast<Index>(edges_.size()),
                      .work = work});
}

void StepGraph::connect() {
  for (const auto& [label, index] : consumers_) {
    Vertex& taker = vertices[index];
    const auto producers = std::span{producers_}
                               .first(producer_starts_[taker.peer + 1])
                               .subspan(producer_starts_[taker.peer]);
    const auto producer = std::ranges::lower_bound(producers, label, {}, &End::label);
    if (producer == producers.end() || producer->label != label) {
      fail(Errc::internal, "rank {} waits for rank {} in vain", taker.rank, taker.peer);
    }
    Vertex& giver = vertices[producer->vertex];
    taker.partner = taker.work == Work::wait ? giver.partner : producer->vertex;
    giver.partner = index;
  }
}

}  // namespace weft::impl
