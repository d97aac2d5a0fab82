// Ranks laid out on a Cartesian grid, in row-major order, or joined by the edges of a directed
// graph. An edge may repeat, and may be a loop.
#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"

namespace weft::impl {

struct GridDimension {
  int size;
  bool periodic;
};

class Grid : public Topology {
 public:
  /// Whom a rank hears from and talks to when all pass data the same way. Off an edge is `no_rank`.
  struct Shift {
    Rank source;
    Rank destination;
  };

  Grid(std::vector<GridDimension> dimensions, Rank self);

  [[nodiscard]] std::span<const GridDimension> dimensions() const { return dimensions_; }
  [[nodiscard]] std::vector<int> coordinates_of(Rank rank) const;
  /// Wraps around periodic dimensions, and fails outside the others.
  [[nodiscard]] Rank rank_at(std::span<const int> coordinates) const;
  [[nodiscard]] Shift shift(int dimension, int steps) const;

 private:
  [[nodiscard]] Rank neighbour(std::size_t dimension, long steps) const;

  std::vector<GridDimension> dimensions_;
  Rank self_;
  int size_;
};

/// How many ranks such a grid holds. Fails unless that is from 1 to `most`.
int grid_size(std::span<const GridDimension> dimensions, int most);

/// Fails if the communicator is not a grid.
const Grid& grid_of(const Communicator& communicator);

/// Collective. The first ranks of `parent` keep their numbers, and those left over get null.
CommunicatorPtr make_grid(Communicator& parent, std::vector<GridDimension> dimensions);

/// Collective. The ranks of a grid that differ from this one only in the dimensions to keep.
CommunicatorPtr make_subgrid(Communicator& parent, const std::vector<bool>& keep);

/// Replaces each zero in `sizes` so that the product of all is `ranks`. The new sizes descend, and
/// the largest and smallest of them are as close as they can be.
void balance_dimensions(int ranks, std::span<int> sizes);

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
