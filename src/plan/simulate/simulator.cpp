#include "plan/simulate/simulator.hpp"

#include <algorithm>
#include <array>
#include <queue>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "plan/ir/placement.hpp"
#include "plan/select/cost_model.hpp"
#include "plan/simulate/step_graph.hpp"

namespace weft::impl {
namespace {

/// A processor or a link.
struct Server {
  double free = 0;
  double busy = 0;

  /// Returns when the work starts.
  double take(double now, double duration) {
    const double start = std::max(now, free);
    free = start + duration;
    busy += duration;
    return start;
  }
};

class Timeline {
  using Index = StepGraph::Index;
  using Vertex = StepGraph::Vertex;
  using enum StepGraph::Work;

 public:
  Timeline(StepGraph& graph, const Placement& placement, const Model& model)
      : graph_{graph},
        vertices_{graph.vertices},
        placement_{placement},
        model_{model},
        processors_(placement.ranks()),
        outward_(placement.nodes()),
        inward_(placement.nodes()) {}

  Cost run() {
    for (Vertex& vertex : vertices_) {
      if (vertex.work == receive || vertex.work == wait || is_rendezvous(vertex)) ++vertex.awaited;
    }
    // Only each rank's first gate follows nothing.
    for (Index index = 0; index < vertices_.size(); ++index) {
      if (vertices_[index].awaited == 0) events_.push({0, index, false});
    }
    while (!events_.empty()) {
      const Event event = events_.top();
      events_.pop();
      event.is_arrival ? arrive(event.vertex, event.time) : perform(event.vertex, event.time);
    }
    if (performed_ != vertices_.size()) fail(Errc::internal, "the simulated ranks deadlock");
    const auto busiest = [](const std::vector<Server>& servers) {
      return std::ranges::max(servers, {}, &Server::busy).busy;
    };
    return {end_, busiest(processors_), std::max(busiest(outward_), busiest(inward_))};
  }

 private:
  struct Event {
    double time;
    Index vertex;
    /// The first byte of a receive's message reaches its node. Else the vertex is ready.
    bool is_arrival;

    bool operator>(const Event& other) const {
      return std::tie(time, vertex) > std::tie(other.time, other.vertex);
    }
  };

  [[nodiscard]] bool crosses(const Vertex& message) const {
    return placement_.node_of(message.rank) != placement_.node_of(message.peer);
  }
  [[nodiscard]] const LinkCosts& link_of(const Vertex& message) const {
    return crosses(message) ? model_.network : model_.node;
  }
  [[nodiscard]] bool is_rendezvous(const Vertex& vertex) const {
    return (vertex.work == send || vertex.work == receive) && vertex.partner != StepGraph::none &&
           link_of(vertex).is_rendezvous(vertex.bytes);
  }

  void release(Index index, double time) {
    Vertex& vertex = vertices_[index];
    vertex.ready = std::max(vertex.ready, time);
    if (--vertex.awaited == 0) {
      const bool shakes_hands = vertex.work == send && is_rendezvous(vertex);
      events_.push({vertex.ready + (shakes_hands ? link_of(vertex).handshake() : 0), index, false});
    } else if (vertex.awaited == 1 && vertex.work == receive && is_rendezvous(vertex)) {
      release(vertex.partner, vertex.ready);  // the receive is posted, and lacks only its data
    }
  }

  void perform(Index index, double now) {
    const Vertex& vertex = vertices_[index];
    Server& processor = processors_[vertex.rank];
    double end = now;
    if (vertex.work == send) {
      end = transmit(vertex, now);
    } else if (vertex.work == receive) {
      processor.take(now, link_of(vertex).handling(vertex.bytes));
      end = std::max(processor.free, vertex.arrived + link_of(vertex).overhead);
    } else if (vertex.work == signal) {
      for (Index next = vertex.partner; next != StepGraph::none; next = vertices_[next].partner) {
        release(next, now + model_.signal_latency);
      }
    } else if (vertex.work != nothing) {
      processor.take(
          now, vertex.work == wait ? model_.wait_overhead : vertex.bytes * model_.memory_per_byte);
      end = processor.free;
    }
    for (const Index dependent : graph_.dependents(index)) release(dependent, end);
    end_ = std::max(end_, end);
    ++performed_;
  }

  /// Returns when the send is done.
  double transmit(const Vertex& message, double now) {
    const LinkCosts& link = link_of(message);
    Server& processor = processors_[message.rank];
    double first_byte = processor.take(now, link.handling(message.bytes)) + link.overhead;
    double last_byte = processor.free;
    if (crosses(message)) {
      Server& wire = outward_[model_.is_network_shared ? 0 : placement_.node_of(message.rank)];
      first_byte = wire.take(first_byte, message.bytes * link.wire_per_byte);
      last_byte = std::max(last_byte, wire.free);
    }
    if (message.partner == StepGraph::none) return last_byte;
    vertices_[message.partner].arrived = last_byte + link.latency;
    events_.push({first_byte + link.latency, message.partner, true});
    return is_rendezvous(message) ? last_byte : processor.free;
  }

  void arrive(Index index, double now) {
    Vertex& message = vertices_[index];
    if (crosses(message) && !model_.is_network_shared) {
      Server& wire = inward_[placement_.node_of(message.rank)];
      wire.take(now, message.bytes * model_.network.wire_per_byte);
      message.arrived = std::max(message.arrived, wire.free);
    }
    // A long message is taken in as it comes, so the receiver's share of the work ends with it.
    const LinkCosts& link = link_of(message);
    const double early = is_rendezvous(message) ? message.bytes * link.processor_per_byte : 0;
    release(index, std::max(now, message.arrived - early));
  }

  StepGraph& graph_;
  std::vector<Vertex>& vertices_;
  const Placement& placement_;
  const Model& model_;
  std::vector<Server> processors_;
  std::vector<Server> outward_;
  std::vector<Server> inward_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::size_t performed_ = 0;
  double end_ = 0;
};

/// Runs a connected graph in simulated time, which uses it up. All ranks start at once. Each has a
/// processor, and each node one link to the network and one from it, which serve steps in the order
/// that they become ready.
Cost play(StepGraph& graph, const Placement& placement, const Model& model) {
  return Timeline{graph, placement, model}.run();
}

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
  return key.kind == Collective::reduce_scatter || selection.algorithm->traits.is_linear;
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

SimulatedJob::SimulatedJob(const Call& call, Placement placement, Policy policy, TeamInfo medium)
    : call_{call},
      placement_{std::move(placement)},
      policy_{std::move(policy)},
      team_info_{medium} {
  team_info_.size = placement_.ranks();
  team_info_.placement = &placement_;
  team_info_.policy = &policy_;
  if (!has_equal_blocks(call.kind)) {
    sizes_.assign(std::max(team_info_.size, 2), std::exchange(call_.block_size, Bytes{}));
    call_.input_sizes = call_.output_sizes = sizes_;
    if (call.kind == Collective::reduce_scatter)
      call_.shares = call_.input_sizes.first(team_info_.size);
  }
  key_ = selection_key_of(call_, team_info_);
}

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
