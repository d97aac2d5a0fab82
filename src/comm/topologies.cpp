#include "comm/topologies.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/construction.hpp"

namespace weft::impl {
namespace {

/// The coordinate that `position` comes to, if it is on the grid.
std::optional<int> wrap(long position, const GridDimension& dimension) {
  if (!dimension.periodic && (position < 0 || position >= dimension.size)) return std::nullopt;
  return static_cast<int>((position % dimension.size + dimension.size) % dimension.size);
}

/// Searches the ways to write a number as so many descending factors.
class Balancer {
 public:
  Balancer(int product, std::size_t factors) : factors_{factors} {
    for (int divisor = 1; divisor <= product / divisor; ++divisor) {
      if (product % divisor != 0) continue;
      divisors_.push_back(divisor);
      if (divisor != product / divisor) divisors_.push_back(product / divisor);
    }
    std::ranges::sort(divisors_);
    extend(product);
    best_.resize(factors, 1);
  }

  [[nodiscard]] const std::vector<int>& best() const { return best_; }

 private:
  void extend(int rest) {
    if (rest == 1) return consider();
    const std::size_t open = factors_ - chosen_.size();
    if (open == 0) return;
    // The next factor is at least this mean, and the last at most.
    const double mean = std::pow(rest, 1.0 / static_cast<double>(open));
    for (const int factor : divisors_) {
      if (factor == 1 || factor + 1.0 < mean || rest % factor != 0) continue;
      if (!chosen_.empty() && factor > chosen_.back()) break;
      if ((chosen_.empty() ? factor : chosen_.front()) - mean > best_spread_ + 1.0) break;
      chosen_.push_back(factor);
      extend(rest / factor);
      chosen_.pop_back();
    }
  }

  void consider() {
    if (chosen_.empty()) return;
    const int spread = chosen_.front() - (chosen_.size() < factors_ ? 1 : chosen_.back());
    if (spread > best_spread_ || (spread == best_spread_ && !has_larger_tail())) return;
    best_spread_ = spread;
    best_ = chosen_;
  }

  /// Of equally close choices, the one whose smallest factors are largest is the most even.
  [[nodiscard]] bool has_larger_tail() const {
    if (chosen_.size() != best_.size()) return chosen_.size() > best_.size();
    return std::lexicographical_compare(best_.rbegin(), best_.rend(), chosen_.rbegin(),
                                        chosen_.rend());
  }

  std::size_t factors_;
  std::vector<int> divisors_;
  std::vector<int> chosen_;
  std::vector<int> best_;
  int best_spread_ = std::numeric_limits<int>::max();
};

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

Grid::Grid(std::vector<GridDimension> dimensions, Rank self)
    : dimensions_{std::move(dimensions)},
      self_{self},
      size_{grid_size(dimensions_, std::numeric_limits<int>::max())} {
  is_grid = true;
  for (std::size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
    sources.push_back(neighbour(dimension, -1));
    sources.push_back(neighbour(dimension, 1));
  }
  destinations = sources;
}

std::vector<int> Grid::coordinates_of(Rank rank) const {
  if (rank < 0 || rank >= size_) fail(Errc::rank, "rank {} is not on a grid of {}", rank, size_);
  std::vector<int> coordinates(dimensions_.size());
  int rest = rank;
  for (std::size_t i = dimensions_.size(); i-- > 0;) {
    coordinates[i] = rest % dimensions_[i].size;
    rest /= dimensions_[i].size;
  }
  return coordinates;
}

Rank Grid::rank_at(std::span<const int> coordinates) const {
  if (coordinates.size() != dimensions_.size()) {
    fail(Errc::dimensions, "{} coordinates were given for a grid of {} dimensions",
         coordinates.size(), dimensions_.size());
  }
  int rank = 0;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    const std::optional<int> coordinate = wrap(coordinates[i], dimensions_[i]);
    if (!coordinate) {
      fail(Errc::argument, "coordinate {} is outside dimension {}, which has size {} and no period",
           coordinates[i], i, dimensions_[i].size);
    }
    rank = rank * dimensions_[i].size + *coordinate;
  }
  return Rank{rank};
}

Rank Grid::neighbour(std::size_t dimension, long steps) const {
  std::vector<int> coordinates = coordinates_of(self_);
  const std::optional<int> moved = wrap(coordinates[dimension] + steps, dimensions_[dimension]);
  if (!moved) return no_rank;
  coordinates[dimension] = *moved;
  return rank_at(coordinates);
}

Grid::Shift Grid::shift(int dimension, int steps) const {
  if (dimension < 0 || dimension >= std::ssize(dimensions_)) {
    fail(Errc::dimensions, "direction {} is not among the grid's {} dimensions", dimension,
         dimensions_.size());
  }
  return {neighbour(dimension, -long{steps}), neighbour(dimension, steps)};
}

int grid_size(std::span<const GridDimension> dimensions, int most) {
  long size = 1;
  for (const GridDimension& dimension : dimensions) {
    if (dimension.size <= 0) fail(Errc::dimensions, "a dimension has size {}", dimension.size);
    size *= dimension.size;
    if (size > most) {
      fail(Errc::argument, "the grid needs at least {} ranks, but there are {}", size, most);
    }
  }
  return static_cast<int>(size);
}

const Grid& grid_of(const Communicator& communicator) {
  const auto* const grid = dynamic_cast<const Grid*>(communicator.topology.get());
  if (grid == nullptr) fail(Errc::topology, "the communicator is not a Cartesian grid");
  return *grid;
}

CommunicatorPtr make_grid(Communicator& parent, std::vector<GridDimension> dimensions) {
  const int size = grid_size(dimensions, parent.size());
  CommunicatorPtr made = create(parent, parent.group().first(size));
  if (made) made->topology = std::make_shared<Grid>(std::move(dimensions), made->rank());
  return made;
}

CommunicatorPtr make_subgrid(Communicator& parent, const std::vector<bool>& keep) {
  const Grid& grid = grid_of(parent);
  if (keep.size() != grid.dimensions().size()) {
    fail(Errc::dimensions, "{} dimensions were named, but the grid has {}", keep.size(),
         grid.dimensions().size());
  }
  std::vector<int> corner = grid.coordinates_of(parent.rank());
  std::vector<GridDimension> kept;
  for (std::size_t i = 0; i < keep.size(); ++i) {
    if (!keep[i]) continue;
    kept.push_back(grid.dimensions()[i]);
    corner[i] = 0;
  }
  CommunicatorPtr made = split(parent, int{grid.rank_at(corner)}, 0);
  made->topology = std::make_shared<Grid>(std::move(kept), made->rank());
  return made;
}

void balance_dimensions(int ranks, std::span<int> sizes) {
  if (ranks <= 0) fail(Errc::argument, "a grid cannot have {} ranks", ranks);
  int rest = ranks;
  for (const int size : sizes) {
    if (size < 0) fail(Errc::dimensions, "a dimension has size {}", size);
    if (size == 0) continue;
    if (rest % size != 0) {
      fail(Errc::dimensions, "with a dimension of size {}, those given do not divide {} ranks",
           size, ranks);
    }
    rest /= size;
  }
  const std::size_t open = std::ranges::count(sizes, 0);
  if (open == 0 && rest != 1) {
    fail(Errc::dimensions, "the dimensions hold {} ranks, not {}", ranks / rest, ranks);
  }
  const Balancer balancer{rest, open};
  auto next = balancer.best().begin();
  for (int& size : sizes) {
    if (size == 0) size = *next++;
  }
}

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
