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
  std::ranges::sort(std::span{offers_}.subspan(offer_starts_.back()), {}, &End::label);
  offer_starts_.push_back(offers_.size());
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
      offers_.push_back({{step.peer, fragment, number}, index});
      [[fallthrough]];
    case Action::put:
      work = Work::send;
      break;
    case Action::recv:
    case Action::remote_wait:
      demands_.push_back({{rank_, fragment, number}, index});
      work = Work::receive;
      break;
    case Action::signal:
      offers_.push_back({{no_rank, fragment, number}, index});
      work = Work::signal;
      break;
    case Action::wait:
      demands_.push_back({{no_rank, fragment, number}, index});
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
  for (const auto& [label, index] : demands_) {
    Vertex& taker = vertices[index];
    const auto offers =
        std::span{offers_}.first(offer_starts_[taker.peer + 1]).subspan(offer_starts_[taker.peer]);
    const auto offer = std::ranges::lower_bound(offers, label, {}, &End::label);
    if (offer == offers.end() || offer->label != label) {
      fail(Errc::internal, "rank {} waits for rank {} in vain", taker.rank, taker.peer);
    }
    Vertex& giver = vertices[offer->vertex];
    taker.partner = taker.work == Work::wait ? giver.partner : offer->vertex;
    giver.partner = index;
  }
}

}  // namespace weft::impl
