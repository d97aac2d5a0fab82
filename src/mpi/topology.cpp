// Cartesian grids and graphs. Ranks are never reordered.
#include <algorithm>

#include "comm/topologies.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"

namespace weft::mpi {
namespace {

std::size_t length(int value, Argument argument) {
  return not_negative(value, argument, MPI_ERR_ARG);
}

/// Writes as many of `values` as there is room for.
template <class Values>
void write_some(const Values& values, int* to, std::size_t room, Argument argument) {
  const std::span<int> filled = array_of(to, std::min(room, values.size()), argument);
  for (std::size_t i = 0; i < filled.size(); ++i) {
    if constexpr (std::same_as<typename Values::value_type, Rank>) {
      filled[i] = abi::from_rank(values[i]);
    } else {
      filled[i] = values[i];
    }
  }
}

int rank_among_first(const Comm& comm, int ranks) {
  return comm.core().rank() < ranks ? int{comm.core().rank()} : MPI_UNDEFINED;
}

std::vector<impl::GridDimension> dimensions_of(int ndims, const int* dims, const int* periods) {
  const std::size_t count = not_negative(ndims, "ndims", MPI_ERR_DIMS);
  const std::span<const int> sizes = array_of(dims, count, "dims");
  const std::span<const int> periodic = array_of(periods, count, "periods");
  std::vector<impl::GridDimension> dimensions(count);
  for (std::size_t i = 0; i < count; ++i) dimensions[i] = {sizes[i], periodic[i] != 0};
  return dimensions;
}

void write_coordinates(const impl::Grid& grid, Rank rank, int maxdims, int* coords) {
  if (length(maxdims, "maxdims") < grid.dimensions().size()) {
    fail(MPI_ERR_ARG, "maxdims is {}, but the grid has {} dimensions", maxdims,
         grid.dimensions().size());
  }
  write_some(grid.coordinates_of(rank), coords, maxdims, "coords");
}

struct GraphArrays {
  GraphArrays(int nnodes, const int* index, const int* neighbours) {
    const std::span<const int> given = array_of(index, length(nnodes, "nnodes"), "index");
    ends.assign(given.begin(), given.end());
    edges = ranks_of(neighbours, ends.empty() ? 0 : length(ends.back(), "the last index"), "edges");
  }

  std::vector<int> ends;
  std::vector<Rank> edges;
};

template <class Kind>
const Kind& topology_as(const Comm& comm, const char* noun) {
  const auto* const topology = dynamic_cast<const Kind*>(comm.core().topology.get());
  if (topology == nullptr) fail(MPI_ERR_TOPOLOGY, "the communicator is not a {}", noun);
  return *topology;
}

const impl::Graph& graph_of(const Comm& comm) { return topology_as<impl::Graph>(comm, "graph"); }

const impl::DistributedGraph& distributed_graph_of(const Comm& comm) {
  return topology_as<impl::DistributedGraph>(comm, "distributed graph");
}

std::vector<int> weights_of(const int* weights, std::size_t count, Argument argument) {
  if (weights == MPI_UNWEIGHTED) return {};
  if (weights == MPI_WEIGHTS_EMPTY && count != 0) {
    fail(MPI_ERR_ARG, "{} is MPI_WEIGHTS_EMPTY, but there are {} edges", argument, count);
  }
  const std::span<const int> given = array_of(weights, count, argument);
  return {given.begin(), given.end()};
}

void write_weights(const std::vector<int>& weights, int* to, int room, Argument argument) {
  if (to != MPI_UNWEIGHTED && to != MPI_WEIGHTS_EMPTY) write_some(weights, to, room, argument);
}

}  // namespace

WEFT_MPI(MPI_Topo_test, const Comm& comm, int& kind) {
  const impl::Topology* const topology = comm.core().topology.get();
  if (topology == nullptr) {
    kind = MPI_UNDEFINED;
  } else if (topology->is_grid) {
    kind = MPI_CART;
  } else {
    kind = dynamic_cast<const impl::Graph*>(topology) != nullptr ? MPI_GRAPH : MPI_DIST_GRAPH;
  }
}

WEFT_MPI(MPI_Dims_create, int nnodes, int ndims, int* dims) {
  impl::balance_dimensions(nnodes,
                           array_of(dims, not_negative(ndims, "ndims", MPI_ERR_DIMS), "dims"));
}

WEFT_MPI(MPI_Cart_create, const Comm& comm, int ndims, const int* dims, const int* periods,
         int /*reorder*/, MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  newcomm =
      comm.adopt_child(impl::make_grid(comm.require_intra(), dimensions_of(ndims, dims, periods)));
}

WEFT_MPI(MPI_Cart_map, const Comm& comm, int ndims, const int* dims, const int* periods,
         int& newrank) {
  newrank = rank_among_first(
      comm, impl::grid_size(dimensions_of(ndims, dims, periods), comm.require_intra().size()));
}

WEFT_MPI(MPI_Cart_sub, const Comm& comm, const int* remain_dims, MPI_Comm& newcomm) {
  const auto keep =
      array_of(remain_dims, impl::grid_of(comm.core()).dimensions().size(), "remain_dims");
  newcomm = comm.adopt_child(impl::make_subgrid(comm.core(), {keep.begin(), keep.end()}));
}

WEFT_MPI(MPI_Cartdim_get, const Comm& comm, int& ndims) {
  ndims = static_cast<int>(impl::grid_of(comm.core()).dimensions().size());
}

WEFT_MPI(MPI_Cart_get, const Comm& comm, int maxdims, int* dims, int* periods, int* coords) {
  const impl::Grid& grid = impl::grid_of(comm.core());
  write_coordinates(grid, comm.core().rank(), maxdims, coords);
  for (std::size_t i = 0; i < grid.dimensions().size(); ++i) {
    not_null(dims, "dims")[i] = grid.dimensions()[i].size;
    not_null(periods, "periods")[i] = grid.dimensions()[i].periodic;
  }
}

WEFT_MPI(MPI_Cart_rank, const Comm& comm, const int* coords, int& rank) {
  const impl::Grid& grid = impl::grid_of(comm.core());
  rank = grid.rank_at(array_of(coords, grid.dimensions().size(), "coords"));
}

WEFT_MPI(MPI_Cart_coords, const Comm& comm, Rank rank, int maxdims, int* coords) {
  write_coordinates(impl::grid_of(comm.core()), rank, maxdims, coords);
}

WEFT_MPI(MPI_Cart_shift, const Comm& comm, int direction, int disp, int& source, int& dest) {
  const impl::Grid::Shift shift = impl::grid_of(comm.core()).shift(direction, disp);
  source = abi::from_rank(shift.source);
  dest = abi::from_rank(shift.destination);
}

WEFT_MPI(MPI_Graph_create, const Comm& comm, int nnodes, const int* index, const int* edges,
         int /*reorder*/, MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  GraphArrays graph{nnodes, index, edges};
  newcomm = comm.adopt_child(
      impl::make_graph(comm.require_intra(), std::move(graph.ends), std::move(graph.edges)));
}

WEFT_MPI(MPI_Graph_map, const Comm& comm, int nnodes, const int* index, const int* edges,
         int& newrank) {
  const GraphArrays graph{nnodes, index, edges};
  impl::check_graph(graph.ends, graph.edges, comm.require_intra().size());
  newrank = rank_among_first(comm, nnodes);
}

WEFT_MPI(MPI_Graphdims_get, const Comm& comm, int& nnodes, int& nedges) {
  nnodes = static_cast<int>(graph_of(comm).ends().size());
  nedges = static_cast<int>(graph_of(comm).edges().size());
}

WEFT_MPI(MPI_Graph_get, const Comm& comm, int maxindex, int maxedges, int* index, int* edges) {
  write_some(graph_of(comm).ends(), index, length(maxindex, "maxindex"), "index");
  write_some(graph_of(comm).edges(), edges, length(maxedges, "maxedges"), "edges");
}

WEFT_MPI(MPI_Graph_neighbors_count, const Comm& comm, Rank rank, int& nneighbors) {
  nneighbors = static_cast<int>(graph_of(comm).neighbours_of(rank).size());
}

WEFT_MPI(MPI_Graph_neighbors, const Comm& comm, Rank rank, int maxneighbors, int* neighbors) {
  write_some(graph_of(comm).neighbours_of(rank), neighbors, length(maxneighbors, "maxneighbors"),
             "neighbors");
}

WEFT_MPI(MPI_Dist_graph_create_adjacent, const Comm& comm, int indegree, const int* sources,
         const int* sourceweights, int outdegree, const int* destinations, const int* destweights,
         const Info* info, int /*reorder*/, MPI_Comm& newcomm) {
  newcomm = MPI_COMM_NULL;
  impl::DistributedGraph own;
  own.sources = ranks_of(sources, length(indegree, "indegree"), "sources");
  own.destinations = ranks_of(destinations, length(outdegree, "outdegree"), "destinations");
  own.source_weights = weights_of(sourceweights, indegree, "sourceweights");
  own.destination_weights = weights_of(destweights, outdegree, "destweights");
  own.is_weighted = sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED;
  newcomm = comm.adopt_child(impl::make_adjacent_graph(comm.require_intra(), std::move(own)), info);
}

WEFT_MPI(MPI_Dist_graph_create, const Comm& comm, int n, const int* sources, const int* degrees,
         const int* destinations, const int* weights, const Info* info, int /*reorder*/,
         MPI_Comm& newcomm) {
  const std::vector<Rank> from = ranks_of(sources, length(n, "n"), "sources");
  std::vector<impl::Edge> edges;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const std::size_t degree = length(not_null(degrees, "degrees")[i], "an entry of degrees");
    edges.insert(edges.end(), degree, impl::Edge{from[i]});
  }
  const std::vector<Rank> to = ranks_of(destinations, edges.size(), "destinations");
  const std::vector<int> weight = weights_of(weights, edges.size(), "weights");
  for (std::size_t i = 0; i < to.size(); ++i) edges[i].destination = to[i];
  for (std::size_t i = 0; i < weight.size(); ++i) edges[i].weight = weight[i];
  newcomm = comm.adopt_child(
      impl::make_distributed_graph(comm.require_intra(), edges, weights != MPI_UNWEIGHTED), info);
}

WEFT_MPI(MPI_Dist_graph_neighbors_count, const Comm& comm, int& indegree, int& outdegree,
         int& weighted) {
  const impl::DistributedGraph& graph = distributed_graph_of(comm);
  indegree = static_cast<int>(graph.sources.size());
  outdegree = static_cast<int>(graph.destinations.size());
  weighted = graph.is_weighted;
}

WEFT_MPI(MPI_Dist_graph_neighbors, const Comm& comm, int maxindegree, int* sources,
         int* sourceweights, int maxoutdegree, int* destinations, int* destweights) {
  const impl::DistributedGraph& graph = distributed_graph_of(comm);
  write_some(graph.sources, sources, length(maxindegree, "maxindegree"), "sources");
  write_some(graph.destinations, destinations, length(maxoutdegree, "maxoutdegree"),
             "destinations");
  write_weights(graph.source_weights, sourceweights, maxindegree, "sourceweights");
  write_weights(graph.destination_weights, destweights, maxoutdegree, "destweights");
}

}  // namespace weft::mpi
