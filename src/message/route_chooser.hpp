// No way of moving a long message is fastest everywhere, so the receiver times them and chooses.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>

#include <weft/types.hpp>

#include "base/contest.hpp"

namespace weft::impl {

enum class Route : std::uint8_t {
  pull,    ///< the receiver reads the sender's memory
  split,   ///< it reads one half, while the sender writes the other
  stream,  ///< the sender sends packets, and the receiver copies each while the next is written
  unmeasured,
};

/// For the messages of one peer.
class RouteChooser {
 public:
  explicit RouteChooser(bool may_stream) : routes_{may_stream ? 3U : 2U} {}

  Route choose(Bytes size) { return static_cast<Route>(contest_for(size).choose(routes_)); }
  void record(Bytes size, Route route, std::chrono::nanoseconds took) {
    contest_for(size).record(static_cast<std::size_t>(route), size, took);
  }

 private:
  /// One up to 16 KiB, then one for each doubling.
  Contest& contest_for(Bytes size) {
    const std::size_t doublings = std::bit_width((size - 1) >> 14);
    return contests_[std::min(doublings, contests_.size() - 1)];
  }

  std::array<Contest, 12> contests_{};
  std::uint32_t routes_;
};

}  // namespace weft::impl
