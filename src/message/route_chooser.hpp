// Which way of moving a long message is fastest depends on the processor, on where the two ranks
// sit, and in a virtual machine on the minute. So the receiver times its transfers and chooses.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include <weft/types.hpp>

namespace weft::impl {

enum class Route : std::uint8_t {
  pull,    ///< the receiver reads the sender's memory
  split,   ///< it reads one half, while the sender writes the other
  stream,  ///< the sender sends packets, and the receiver copies each while the next is written
  unmeasured,
};

/// Takes the route that has been fastest for messages of about this size from one peer, and spends
/// a small share of the time on trying the others again.
class RouteChooser {
 public:
  explicit RouteChooser(bool may_stream) : routes_{may_stream ? 3U : 2U} {}

  Route choose(Bytes size);
  void record(Bytes size, Route route, std::chrono::nanoseconds took);

 private:
  struct Record {
    /// Nanoseconds a byte; 0 until it is measured.
    float cost = 0;
    /// What the best route cost, and how many transfers ago, when this one was last tried.
    float best_when_tried = 0;
    std::uint32_t since_tried = 0;
  };
  struct SizeClass {
    std::array<Record, 3> records;
    std::uint8_t on_trial = 0;
    std::uint8_t trials_left = 0;
  };

  static bool deserves_trial(const Record& record, float best);
  SizeClass& class_of(Bytes size);

  std::array<SizeClass, 12> classes_{};
  std::uint32_t routes_;
};

}  // namespace weft::impl
