#include "comm/graph.hpp"

#include "base/error.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/construction.hpp"

namespace weft::impl {
namespace {

void check_ranks(std::span<const Rank> ranks, const char* role, int size) {
  for (const Rank rank : ranks) {
    if (rank < 0 || rank >= size) {
      fail(Errc::rank, "{} {} is not among the graph's {} ranks", role, rank, size);
    }
  }
}

void check_weights(std::span<const int> weights) {
  for (const int weight : weights) {
    if (weight < 0) fail(Errc::argument, "weight {} is negative", weight);
  }
}

using EdgeLists = std::vector<std::vector<Edge>>;

std::vector<View> views_of(const EdgeLists& lists) {
  std::vector<View> views;
  for (const auto& list : lists) views.push_back(View::of(list.data(), list.size() * sizeof(Edge)));
  return views;
}

/// Sends each rank its list, and gives the list from each rank.
EdgeLists deliver(Communicator& communicator, const EdgeLists& outgoing) {
  std::vector<std::size_t> sent;
  for (const auto& list : outgoing) sent.push_back(list.size());
  std::vector<std::size_t> received(sent.size());
  run_collective(communicator,
                 {.kind = Collective::alltoall,
                  .operands = {.input = {View::of(sent.data(), sizeof(std::size_t))},
                               .output = {View::of(received.data(), sizeof(std::size_t))}}});
  EdgeLists incoming;
  for (const std::size_t length : received) incoming.emplace_back(length);
  const std::vector<View> input = views_of(outgoing);
  const std::vector<View> output = views_of(incoming);
  run_collective(communicator,
                 {.kind = Collective::alltoallv,
                  .operands = {.input = {.each = input}, .output = {.each = output}}});
  return incoming;
}

}  // namespace

Graph::Graph(std::vector<int> ends, std::vector<Rank> edges, Rank self)
    : ends_{std::move(ends)}, edges_{std::move(edges)} {
  const std::span<const Rank> own = neighbours_of(self);
  sources.assign(own.begin(), own.end());
  destinations = sources;
}

std::span<const Rank> Graph::neighbours_of(Rank rank) const {
  check_ranks({&rank, 1}, "rank", static_cast<int>(ends_.size()));
  const int start = rank == 0 ? 0 : ends_[rank - 1];
  return edges().subspan(start, ends_[rank] - start);
}

void check_graph(std::span<const int> ends, std::span<const Rank> edges, int most) {
  if (std::ssize(ends) > most) {
    fail(Errc::argument, "the graph needs {} ranks, but there are {}", ends.size(), most);
  }
  int start = 0;
  for (const int end : ends) {
    if (end < start || end > std::ssize(edges)) {
      fail(Errc::argument, "index {} is not between {} and {}", end, start, edges.size());
    }
    start = end;
  }
  check_ranks(edges, "neighbour", static_cast<int>(ends.size()));
}

CommunicatorPtr make_graph(Communicator& parent, std::vector<int> ends, std::vector<Rank> edges) {
  check_graph(ends, edges, parent.size());
  CommunicatorPtr made = create(parent, parent.group().first(static_cast<int>(ends.size())));
  if (made)
    made->topology = std::make_shared<Graph>(std::move(ends), std::move(edges), made->rank());
  return made;
}

CommunicatorPtr make_adjacent_graph(Communicator& parent, DistributedGraph own) {
  check_ranks(own.sources, "source", parent.size());
  check_ranks(own.destinations, "destination", parent.size());
  check_weights(own.source_weights);
  check_weights(own.destination_weights);
  CommunicatorPtr made = duplicate(parent);
  made->topology = std::make_shared<DistributedGraph>(std::move(own));
  return made;
}

CommunicatorPtr make_distributed_graph(Communicator& parent, std::span<const Edge> edges,
                                       bool is_weighted) {
  EdgeLists outgoing(parent.size());
  for (const Edge& edge : edges) {
    check_ranks({&edge.source, 1}, "source", parent.size());
    check_ranks({&edge.destination, 1}, "destination", parent.size());
    check_weights({&edge.weight, 1});
    outgoing[edge.source].push_back(edge);
    if (edge.destination != edge.source) outgoing[edge.destination].push_back(edge);
  }
  DistributedGraph own;
  own.is_weighted = is_weighted;
  for (const std::vector<Edge>& list : deliver(parent, outgoing)) {
    for (const Edge& edge : list) {
      if (edge.destination == parent.rank()) {
        own.sources.push_back(edge.source);
        if (is_weighted) own.source_weights.push_back(edge.weight);
      }
      if (edge.source == parent.rank()) {
        own.destinations.push_back(edge.destination);
        if (is_weighted) own.destination_weights.push_back(edge.weight);
      }
    }
  }
  return make_adjacent_graph(parent, std::move(own));
}

}  // namespace weft::impl
