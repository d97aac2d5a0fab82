// What every rank knows of a call. Selection sees nothing else, so all ranks choose alike.
#pragma once

#include <cstddef>

#include "plan/select/policy.hpp"

namespace weft::impl {

/// The outline of a placement.
struct NodeLayout {
  int nodes = 1;
  /// The most and the fewest ranks that a node has, if there are several.
  int widest = 1;
  int narrowest = 1;
  bool is_consecutive = true;
  /// Set only for ranks on one node, since no rank knows another node's sockets.
  bool spans_sockets = false;
  /// How many teams like this one use each node's link at once.
  int teams = 1;
};

/// Of a whole call, or of one stage of a fragment of a hierarchical one.
struct SelectionKey {
  Collective kind{};
  int ranks = 1;
  /// The size of each block where they are equal, of the mean block in `allgatherv`, of the whole
  /// vector in `reduce_scatter`, else 0.
  std::size_t bytes = 0;
  std::size_t element = 1;
  bool may_use_bank = false;
  bool prefers_single_copy = false;
  bool expects_losses = false;
  bool commutative = true;
  bool is_triggered = false;
  NodeLayout layout;
  const Policy* policy = &default_policy();

  Level level = Level::all;
  /// How many fragments pass through a stage.
  double repeats = 1;
};

SelectionKey selection_key_of(const Call& call, const TeamInfo& team_info);

}  // namespace weft::impl
