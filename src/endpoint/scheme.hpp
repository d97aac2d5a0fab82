// No scheme for a long transfer in a node is fastest on every processor, so they are timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "base/online_tuner.hpp"

namespace weft::impl {

enum class Scheme : std::uint8_t {
  get,          ///< the receiver reads the sender's memory
  cooperative,  ///< it reads one half, while the sender writes the other
  put,          ///< the sender writes all into a pool buffer, or else pipelines it as packets
};

inline constinit TimedChoice rendezvous_schemes{{"get", "cooperative", "put"}};

/// For messages that flow one way from one peer, where the sender is free to help. It compares
/// how long they take.
class SchemeTuner {
 public:
  using Clock = std::chrono::steady_clock;

  Scheme choose(std::size_t size, bool may_put) {
    return static_cast<Scheme>(tuner_.choose(size, may_put ? 0b111 : 0b011));
  }
  /// For a message that has just ended. Time spent behind an earlier message does not count.
  void record_end(Scheme scheme, std::size_t size, Clock::time_point began) {
    const Clock::time_point now = Clock::now();
    tuner_.record(static_cast<std::size_t>(scheme), size,
                  now - std::max(began, std::exchange(last_end_, now)));
  }

 private:
  OnlineTuner tuner_{rendezvous_schemes};
  Clock::time_point last_end_;
};

/// For transfers with one peer while both processes have their own to make. Elapsed time would then
/// measure the peer's choice, and both would stay with CMA. So this compares processor time: one
/// copy by the kernel, or two through the channel.
class WorkTuner {
 public:
  using Clock = std::chrono::steady_clock;

  /// So few bytes always go as packets.
  static constexpr std::size_t untimed_up_to = 8 << 10;

  bool prefers_packets(std::size_t size) {
    return size <= untimed_up_to || static_cast<Scheme>(tuner_.choose(size, 0b101)) == Scheme::put;
  }

  std::optional<Scheme> best(std::size_t size) {
    const std::optional<std::size_t> way = tuner_.best(size);
    return way ? std::optional{static_cast<Scheme>(*way)} : std::nullopt;
  }

  void record_cma(std::size_t size, Clock::duration took) {
    tuner_.record(static_cast<std::size_t>(Scheme::get), size, took);
  }
  /// For an assisted copy. One that its peer has no time for is taken back, and does not count.
  void record_packets(std::size_t size, Clock::duration took) {
    tuner_.record(static_cast<std::size_t>(Scheme::put), size, took);
  }
  /// For the reading of one packet of a transfer of `size` bytes. Single packets vary too much to
  /// be compared, so they are added up. Writing them, into warm chunks, takes about half as long.
  void record_packet(std::size_t size, std::size_t packet, Clock::duration took) {
    packet_bytes_ += packet;
    packet_time_ += took;
    if (packet_bytes_ < size) return;
    tuner_.record_part(static_cast<std::size_t>(Scheme::put), size, std::exchange(packet_bytes_, 0),
                       std::exchange(packet_time_, {}) * 3 / 2);
  }

 private:
  OnlineTuner tuner_{rendezvous_schemes};
  std::size_t packet_bytes_ = 0;
  Clock::duration packet_time_{};
};

}  // namespace weft::impl
