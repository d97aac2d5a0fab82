// No way of moving a long message is fastest everywhere, so the receiver times them and chooses.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <utility>

#include <weft/types.hpp>

#include "base/online_tuner.hpp"

namespace weft::impl {

enum class Route : std::uint8_t {
  get,          ///< the receiver reads the sender's memory
  cooperative,  ///< it reads one half, while the sender writes the other
  pipelined,  ///< the sender sends packets, and the receiver copies each while the next is written
  unmeasured,
};

/// For the messages of one peer.
class RouteChooser {
 public:
  explicit RouteChooser(bool may_pipeline) : routes_{may_pipeline ? 3U : 2U} {}

  Route choose(Bytes size) { return static_cast<Route>(tuner_for(size).choose(routes_)); }
  void record(Bytes size, Route route, std::chrono::nanoseconds took) {
    tuner_for(size).record(static_cast<std::size_t>(route), size, took);
  }
  /// For a message that has just ended. Time spent behind an earlier message does not count.
  void record_end(Bytes size, Route route, std::chrono::steady_clock::time_point began) {
    const auto now = std::chrono::steady_clock::now();
    record(size, route, now - std::max(began, std::exchange(last_end_, now)));
  }

 private:
  /// One tuner up to 16 KiB, then one for each doubling.
  OnlineTuner& tuner_for(Bytes size) {
    const std::size_t doublings = std::bit_width((size - 1) >> 14);
    return tuners_[std::min(doublings, tuners_.size() - 1)];
  }

  std::array<OnlineTuner, 12> tuners_{};
  std::uint32_t routes_;
  std::chrono::steady_clock::time_point last_end_;
};

}  // namespace weft::impl
