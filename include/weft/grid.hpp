#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/list.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

namespace weft {

/// One dimension of a grid.
struct Axis {
  /// How many ranks lie along it. Sizes left at 0 are chosen, as nearly equal as they can be.
  int size = 0;
  /// Whether its ends are neighbours.
  bool periodic = false;
};

/// A communicator whose ranks fill a grid, the last coordinate varying fastest. A rank's neighbours
/// are the one before it and the one after it on each axis in turn.
class WEFT_EXPORT Grid : public Communicator {
 public:
  Grid() = default;
  /// Takes over a communicator that is a grid already: a duplicate of one, or one from MPI.
  explicit Grid(Communicator communicator);

  [[nodiscard]] int dimensions() const;
  [[nodiscard]] Axis axis(int dimension) const;
  /// This rank's position on an axis, from 0.
  [[nodiscard]] int coordinate(int dimension) const { return coordinate(dimension, rank()); }
  [[nodiscard]] int coordinate(int dimension, Rank of) const;
  /// Periodic axes wrap around; past the end of another is `no_rank`.
  [[nodiscard]] Rank rank_at(detail::List<int> coordinates) const;
  /// The rank `distance` further along an axis, as `rank_at` gives it.
  [[nodiscard]] Rank neighbor(int dimension, int distance) const;

  /// The grid through this rank that has just these dimensions, given in rising order. Every rank
  /// makes the call.
  [[nodiscard]] Grid subgrid(detail::List<int> dimensions) const;
};

}  // namespace weft
