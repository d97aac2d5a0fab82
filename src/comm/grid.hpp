// Ranks laid out on a Cartesian grid, in row-major order.
#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/topology.hpp"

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

}  // namespace weft::impl
