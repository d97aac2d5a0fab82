// Making communicators, grids and graphs.
#include <weft/communicator.hpp>

#include <weft/grid.hpp>

#include <vector>

#include "api/edge.hpp"
#include "comm/construction.hpp"
#include "comm/topologies.hpp"

namespace weft {
namespace {

using detail::as_call;
using detail::core_of;
using detail::wrap;

const impl::Grid& shape_of(const Grid& grid) { return impl::grid_of(core_of(grid)); }

impl::GridDimension dimension_of(const Grid& grid, int dimension) {
  const auto all = shape_of(grid).dimensions();
  if (dimension < 0 || dimension >= std::ssize(all)) {
    impl::fail(Errc::dimensions, "dimension {} is not among the grid's {}", dimension, all.size());
  }
  return all[dimension];
}

}  // namespace

Communicator::~Communicator() {
  const std::unique_ptr<detail::Ownership> owned{state_.ownership};
  if (owned && owned->free_handle != nullptr) owned->free_handle(*owned->core);
}

Communicator Communicator::duplicate() const {
  return as_call("duplicate", [&] { return wrap(impl::duplicate(core_of(*this))); });
}

Communicator Communicator::split(std::optional<int> color, int key) const {
  return as_call("split", [&] { return wrap(impl::split(core_of(*this), color, key)); });
}

Communicator Communicator::split_by_node() const {
  return as_call("split_by_node", [&] {
    impl::Communicator& core = core_of(*this);
    return wrap(impl::split(core, impl::own_node_in(core), 0));
  });
}

Communicator Communicator::subgroup(detail::List<Rank> ranks, Tag tag) const {
  return as_call("subgroup", [&] {
    impl::Communicator& core = core_of(*this);
    const impl::Group group = core.group().including(ranks);
    if (!group.contains(impl::own_process())) return Communicator{};
    return wrap(impl::create_among(core, group, tag));
  });
}

std::span<const Rank> Communicator::sources() const {
  if (!*this || !state_.core->topology) return {};
  return state_.core->topology->sources;
}

std::span<const Rank> Communicator::destinations() const {
  if (!*this || !state_.core->topology) return {};
  return state_.core->topology->destinations;
}

Communicator Communicator::graph(detail::List<Rank> sources,
                                 detail::List<Rank> destinations) const {
  return as_call("graph", [&] {
    impl::DistributedGraph own;
    own.sources.assign(sources.begin(), sources.end());
    own.destinations.assign(destinations.begin(), destinations.end());
    return wrap(impl::make_adjacent_graph(core_of(*this), std::move(own)));
  });
}

Grid Communicator::grid(detail::List<Axis> axes) const {
  return Grid{as_call("grid", [&] {
    impl::Communicator& core = core_of(*this);
    std::vector<int> sizes;
    for (const Axis& axis : axes) sizes.push_back(axis.size);
    impl::balance_dimensions(size(), sizes);

    std::vector<impl::GridDimension> dimensions;
    for (const Axis& axis : axes) dimensions.push_back({sizes[dimensions.size()], axis.periodic});
    return wrap(impl::make_grid(core, std::move(dimensions)));
  })};
}

Grid::Grid(Communicator communicator) : Communicator{std::move(communicator)} {
  as_call("Grid", [&] { shape_of(*this); });
}

int Grid::dimensions() const {
  return as_call("Grid::dimensions",
                 [&] { return static_cast<int>(shape_of(*this).dimensions().size()); });
}

Axis Grid::axis(int dimension) const {
  const auto found = as_call("Grid::axis", [&] { return dimension_of(*this, dimension); });
  return {found.size, found.periodic};
}

int Grid::coordinate(int dimension, Rank of) const {
  return as_call("Grid::coordinate", [&]() -> int {
    dimension_of(*this, dimension);
    return shape_of(*this).coordinates_of(of)[dimension];
  });
}

Rank Grid::rank_at(detail::List<int> coordinates) const {
  return as_call("Grid::rank_at", [&] {
    const impl::Grid& grid = shape_of(*this);
    if (coordinates.size() == grid.dimensions().size()) {
      for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const auto [size, periodic] = grid.dimensions()[i];
        if (!periodic && (coordinates[i] < 0 || coordinates[i] >= size)) return no_rank;
      }
    }
    return grid.rank_at(coordinates);
  });
}

Rank Grid::neighbor(int dimension, int distance) const {
  return as_call("Grid::neighbor", [&] {
    dimension_of(*this, dimension);
    return shape_of(*this).shift(dimension, distance).destination;
  });
}

Grid Grid::subgrid(detail::List<int> dimensions) const {
  return Grid{as_call("Grid::subgrid", [&] {
    std::vector<bool> keep(shape_of(*this).dimensions().size());
    for (int before = -1; const int dimension : dimensions) {
      dimension_of(*this, dimension);
      if (dimension <= before) {
        impl::fail(Errc::dimensions, "dimension {} follows {}; give them in rising order",
                   dimension, before);
      }
      keep[dimension] = true;
      before = dimension;
    }
    return wrap(impl::make_subgrid(core_of(*this), keep));
  })};
}

}  // namespace weft
