// No scheme for a rendezvous is fastest on every processor, so the receiver times them and chooses.
#pragma once

#include <algorithm>
#include <utility>

#include "base/online_tuner.hpp"

namespace weft::impl {

enum class Scheme : std::uint8_t {
  get,          ///< the receiver reads the sender's memory
  cooperative,  ///< it reads one half, while the sender writes the other
  put,          ///< the sender writes all into a pool buffer, or else pipelines it as packets
};

inline constinit TimedChoice rendezvous_schemes{{"get", "cooperative", "put"}};

/// For the messages of one peer.
struct SchemeTuner {
  using Clock = std::chrono::steady_clock;

  /// For a message that has just ended. Time spent behind an earlier message does not count.
  void record_end(Scheme scheme, std::size_t size, Clock::time_point began) {
    const Clock::time_point now = Clock::now();
    tuner.record(static_cast<std::size_t>(scheme), size,
                 now - std::max(began, std::exchange(last_end, now)));
  }

  OnlineTuner tuner{rendezvous_schemes};
  Clock::time_point last_end;
};

}  // namespace weft::impl
