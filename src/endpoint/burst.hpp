// On a network each post costs a system call, so sends to one peer with no poll between them go in
// one batch where that delays none of them for long.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace weft::impl {

/// The tail of a long burst is always held back. Its first sends are too, while the program keeps
/// making short bursts and polling right after them, as in a halo exchange.
class Burst {
 public:
  /// Counts a send that comes after so many polls, and says whether it is to wait for the next.
  bool holds_back(std::uint32_t polls) {
    if (std::exchange(polls_, polls) != polls) begin();
    return ++sends_ > longest_unbatched || is_expected_;
  }

  /// A program that computed in between has left its sends to the engine, up to a millisecond late.
  /// So each such mistake takes eight times as many bursts to make up for.
  void note_flush() {
    if (!std::exchange(is_expected_, false) || Clock::now() - began_ < longest_delay) return;
    seen_ = 0;
    needed_ *= 8;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::uint32_t longest_unbatched = 4;
  /// A few single sends, such as those of a reduction, may come between two bursts.
  static constexpr int most_singles = 3;
  static constexpr std::chrono::microseconds longest_delay{100};

  void begin() {
    if (std::exchange(sends_, 0) > 1) {
      ++seen_;
      singles_ = 0;
    } else {
      singles_ = std::min(singles_ + 1, most_singles + 1);
    }
    is_expected_ = seen_ >= needed_ && singles_ <= most_singles;
    if (is_expected_) began_ = Clock::now();
  }

  std::uint32_t polls_ = 0;
  std::uint32_t sends_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t needed_ = 8;
  int singles_ = 0;
  bool is_expected_ = false;
  Clock::time_point began_;
};

}  // namespace weft::impl
