// Whether a call on private buffers reads them by cross-memory attach, or goes through the bank.
// Neither is faster everywhere, so member 0 times both, for each collective and size.
//
// It posts each choice one call ahead, where the calls of a heat alternate between two places.
// Nobody leaves such a call before all have entered it, so the others find the choice without
// waiting. Ranks that still differ only refuse each other, and use the bank.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "base/contest.hpp"
#include "plan/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

class AttachRace {
 public:
  explicit AttachRace(Bank& bank) : board_{bank.board()}, is_judge_{bank.self() == 0} {}

  /// For each blocking call that has a heat. Says whether it is to attach.
  bool begin(Heat heat) {
    const std::uint64_t bit = std::uint64_t{1} << heat.index;
    const bool is_odd = ((odd_heats_ ^= bit) & bit) != 0;
    attaches_ = (board_.choices(is_odd).load(std::memory_order_relaxed) & bit) != 0;
    if (!is_judge_) return attaches_;
    const bool next_attaches = contests_[heat.index].choose(2) == 1;
    Counter& next = board_.choices(!is_odd);
    // Storing only changes leaves the line in everybody's cache.
    const std::uint64_t posted = next.load(std::memory_order_relaxed);
    if (((posted & bit) != 0) != next_attaches) next.store(posted ^ bit, std::memory_order_relaxed);
    began_ = Clock::now();
    return attaches_;
  }

  void end(Heat heat) {
    if (is_judge_)
      contests_[heat.index].record(attaches_ ? 1 : 0, heat.bytes, Clock::now() - began_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static_assert(Heat::count <= 64);

  Noticeboard& board_;
  bool is_judge_;
  bool attaches_ = false;
  std::uint64_t odd_heats_ = 0;
  Clock::time_point began_;
  std::array<Contest, Heat::count> contests_{};
};

}  // namespace weft::impl
