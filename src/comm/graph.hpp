// Ranks joined by the edges of a directed graph. An edge may repeat, and may be a loop.
#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/topology.hpp"

namespace weft::impl {

/// A graph that every rank knows in full. A rank sends to and receives from the same neighbours.
class Graph : public Topology {
 public:
  /// `edges` has each rank's neighbours in turn, and `ends` says where each one's stop.
  Graph(std::vector<int> ends, std::vector<Rank> edges, Rank self);

  [[nodiscard]] std::span<const int> ends() const { return ends_; }
  [[nodiscard]] std::span<const Rank> edges() const { return edges_; }
  [[nodiscard]] std::span<const Rank> neighbours_of(Rank rank) const;

 private:
  std::vector<int> ends_;
  std::vector<Rank> edges_;
};

/// A graph of which each rank knows only its own edges.
struct DistributedGraph : Topology {
  bool is_weighted = false;
  /// One for each source and destination, if it is weighted.
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

struct Edge {
  Rank source;
  Rank destination;
  int weight = 0;
};

/// Fails unless this describes a `Graph` on at most `most` ranks.
void check_graph(std::span<const int> ends, std::span<const Rank> edges, int most);

// These are collective, and keep the ranks' numbers.

/// The ranks past the last of `ends` get null.
CommunicatorPtr make_graph(Communicator& parent, std::vector<int> ends, std::vector<Rank> edges);
/// Each rank gives its own neighbours, so both ends name an edge.
CommunicatorPtr make_adjacent_graph(Communicator& parent, DistributedGraph own);
/// Any one rank names an edge, and both ends learn of it. Parallel edges have one order at both.
CommunicatorPtr make_distributed_graph(Communicator& parent, std::span<const Edge> edges,
                                       bool is_weighted);

}  // namespace weft::impl
