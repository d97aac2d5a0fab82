#include "plan/simulate/simulator.hpp"

#include <algorithm>

#include "plan/algorithms/hierarchy.hpp"
#include "plan/select/cost.hpp"
#include "plan/simulate/timeline.hpp"

namespace weft::impl {
namespace {

// A step takes about 80 bytes and half a microsecond, so a simulation stays under 1 GiB.
constexpr double most_steps_in_fragment = 11e6;
// A sample can miss a few ranks with very long plans.
constexpr auto most_vertices = static_cast<std::size_t>(1.1 * most_steps_in_fragment);
constexpr double most_steps_in_call = 6e6;

std::size_t steps_in_first(const Schedule& schedule) {
  return schedule.plan_of(0).steps.size() + 1;
}

// From a sample of ranks, which a prime spreads over all local ranks and all places in a tree.
double estimate_steps(const SimulatedJob& call, const Selection& selection) {
  const std::int64_t ranks = call.key().ranks;
  const std::int64_t samples = std::min<std::int64_t>(ranks, 256);
  double steps = 0;
  for (std::int64_t sample = 1; sample <= samples && steps < most_steps_in_fragment; ++sample) {
    const auto schedule = call.schedule_of(static_cast<int>(sample * 1'000'003 % ranks), selection);
    steps += static_cast<double>(steps_in_first(*schedule) * ranks) / static_cast<double>(samples);
  }
  return steps;
}

// Each rank of a `reduce_scatter` reads all ranks' shares, whatever its algorithm.
bool is_linear(const SelectionKey& key, const Selection& selection) {
  return key.kind == Collective::reduce_scatter ||
         find_any_algorithm(key.kind, selection.algorithm).traits.is_linear;
}

std::optional<Prediction> run_plans(const SimulatedJob& call, const Selection& selection) {
  const SelectionKey& key = call.key();
  const Ref<const Schedule> first = call.schedule_of(0, selection);
  if (first->fragments == 0) return Prediction{0, Prediction::Method::plans};
  const double steps = estimate_steps(call, selection);
  if (steps >= most_steps_in_fragment) return std::nullopt;
  const bool runs_all =
      first->fragments == 1 || steps * static_cast<double>(first->fragments) <= most_steps_in_call;
  const bool is_one_by_one = first->is_bank_only() || first->last.exposed;

  StepGraph graph{runs_all ? first->fragments : 1, is_one_by_one ? 1 : first->fragments_in_flight};
  // Growing would hold the old vertices and the new at once.
  graph.vertices.reserve(std::min(static_cast<std::size_t>(2 * steps), most_vertices));
  for (int rank = 0; rank < key.ranks; ++rank) {
    const Ref<const Schedule> schedule = call.schedule_of(rank, selection);
    if (graph.vertices.size() + steps_in_first(*schedule) > most_vertices) return std::nullopt;
    graph.add_rank(*schedule);
  }
  graph.connect();
  const Cost cost = play(graph, call.placement(), key.policy->model);
  if (runs_all) return Prediction{cost.span, Prediction::Method::plans};
  return Prediction{in_pipeline(cost, key, selection), Prediction::Method::first_fragment};
}

}  // namespace

// Selection has no size for blocks that may differ, but a `SimulatedJob` has.
std::optional<double> closed_form(const SimulatedJob& call, const Selection& selection) {
  SelectionKey key = call.key();
  if (key.bytes == 0) key.bytes = call.block_size();
  return predict(key, selection);
}

std::optional<Prediction> simulate(const SimulatedJob& call, const Selection& selection) {
  const SelectionKey& key = call.key();
  if (key.ranks <= linear_plans_simulated_up_to || !is_linear(key, selection)) {
    if (const auto prediction = run_plans(call, selection)) return prediction;
  }
  const std::optional<double> time = closed_form(call, selection);
  if (!time) return std::nullopt;
  return Prediction{*time, Prediction::Method::closed_form};
}

}  // namespace weft::impl
