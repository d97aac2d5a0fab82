// One collective call, as every rank sees it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "plan/ir/placement.hpp"
#include "plan/select/selection.hpp"
#include "plan/verify/verifier.hpp"

namespace weft::impl {

enum class Medium : std::uint8_t { messages, bank, single_copy };

/// Each rank's neighbours.
struct Neighborhoods {
  std::vector<std::vector<Rank>> sources;
  std::vector<std::vector<Rank>> destinations;
  bool is_grid = false;
};

Neighborhoods grid_of(int rows, int columns, bool is_periodic);
/// With repeated edges, loops and ends that are `no_rank`. The same for the same arguments.
Neighborhoods random_graph(int ranks, int edges);

struct Scenario {
  Collective kind{};
  int ranks = 1;
  /// Rounded up to whole elements. Blocks that differ are 0 to 3 times this.
  std::size_t bytes = 0;
  Medium medium = Medium::messages;
  int root = 0;
  /// Only the root is told, where there is one.
  bool in_place = false;
  bool commutative = false;
  bool lacks_bank = false;
  std::size_t element = 1;
  Neighborhoods topology;
  std::optional<Selection> forced;
  /// None for ranks on one socket.
  std::optional<Placement> placement;
  const Policy* policy = nullptr;
  Offload offload;
};

bool may_be_in_place(Collective kind);
std::string describe(const Scenario& scenario);

/// The ranks of a scenario, each with the schedule that it makes.
class Cast {
 public:
  explicit Cast(Scenario scenario);
  Cast(const Cast&) = delete;
  Cast& operator=(const Cast&) = delete;

  std::vector<Participant> ranks;

 private:
  void add_sizes(int rank);
  [[nodiscard]] Bytes size_between(int from, int to, int repeat = 0) const;

  Scenario scenario_;
  std::vector<std::vector<Bytes>> input_sizes_;
  std::vector<std::vector<Bytes>> output_sizes_;
  std::vector<Bytes> shares_;
};

/// A few placements of so many ranks, on more than one node or socket, that between them have
/// unequal nodes, lone ranks, and nodes and sockets whose ranks are not consecutive.
std::vector<Placement> sample_placements(int ranks);

// The calls that `weft verify` proves.

inline constexpr int least_surveyed_radix = 2;
inline constexpr int greatest_surveyed_radix = 5;
/// On more ranks each root and each radix still comes up, but not in every combination.
inline constexpr int every_combination_up_to = 8;

/// Calls that force `algorithm`: at every root and radix, in place and not, with fewer elements
/// than ranks and in fragments. None if it cannot serve so many ranks. A hierarchy runs on uneven
/// placements, with the algorithms and radices of its stages taking turns.
std::vector<Scenario> calls_forcing(const Algorithm& algorithm, int ranks);

/// Calls that leave the choice to selection, from empty ones to a megabyte, on each medium, on
/// one node and on uneven ones.
std::vector<Scenario> calls_as_selected(Collective kind, int ranks);

/// Those of the calls that a card can run, offloaded. A reduction comes with each kind of atomics.
std::vector<Scenario> offloaded(const std::vector<Scenario>& calls);

}  // namespace weft::impl
