#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace weft::impl {

/// Picks among a few ways of moving bytes the one that has lately been fastest, and spends a small
/// share of the time on trying the others again. Which is fastest depends on the processor, on
/// where two ranks sit, and in a virtual machine on the moment.
class OnlineTuner {
 public:
  static constexpr std::size_t max_ways = 3;

  /// Returns an index below `ways`. The ways are first tried in order.
  std::size_t choose(std::size_t ways);
  void record(std::size_t way, std::size_t bytes, std::chrono::nanoseconds took);

 private:
  struct Record {
    /// Nanoseconds a byte; 0 until it is measured.
    float cost = 0;
    /// What the best way cost, and how many choices ago, when this way was last tried.
    float best_when_tried = 0;
    std::uint32_t since_tried = 0;
  };

  [[nodiscard]] bool deserves_trial(const Record& record, float best) const;

  std::array<Record, max_ways> records_{};
  std::uint64_t choices_ = 0;
  std::uint8_t on_trial_ = 0;
  std::uint8_t trials_left_ = 0;
};

}  // namespace weft::impl
