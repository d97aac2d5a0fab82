// Expresses a graph's dependencies as counters and thresholds. An operation can wait for only one
// counter and advance only one, and a card has few.
#pragma once

#include <cstddef>
#include <vector>

#include "plan/lower/chain.hpp"

namespace weft::impl {

/// Places in a list of `Link`.
using Links = std::vector<std::size_t>;

/// Operations that start together, and that are awaited together.
struct Link {
  Work work{};
  std::vector<Step> steps;
  /// Earlier links, with repeats allowed. A receive does not wait for them: it only cannot end
  /// before they have, because its sender waits.
  Links after;
};

/// Leaves `Chain::scratch_size` to the caller.
Chain count(std::vector<Link> links);

}  // namespace weft::impl
