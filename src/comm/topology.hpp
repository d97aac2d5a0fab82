#pragma once

#include <vector>

#include <weft/types.hpp>

namespace weft::impl {

/// Who this rank's neighbours are, which is all that collectives need of a grid or a graph.
/// `TeamInfo` gives the meaning of the members.
struct Topology {
  virtual ~Topology() = default;

  std::vector<Rank> sources;
  std::vector<Rank> destinations;
  bool is_grid = false;
};

}  // namespace weft::impl
