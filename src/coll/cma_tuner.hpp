// Whether a call on private buffers reads them by CMA, or goes through the bank.
// Neither is faster everywhere, so member 0 times both, for each collective and size.
//
// Member 0 publishes each choice one call ahead, in two shared words that a size class's calls use
// alternately. No member leaves such a call before all have entered it, so the others read the
// choice without waiting. If ranks still disagree, the address exchange fails and all use the bank.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "base/online_tuner.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

class CmaTuner {
 public:
  explicit CmaTuner(Bank& bank)
      : exchange_{bank.address_exchange()}, is_chooser_{bank.self() == 0} {}

  /// For each blocking call that has a size class. Says whether the call is to use CMA.
  bool begin(SizeClass size_class) {
    const std::uint64_t bit = std::uint64_t{1} << size_class.index;
    const bool is_odd = ((odd_calls_ ^= bit) & bit) != 0;
    uses_cma_ = (exchange_.choices(is_odd).load(std::memory_order_relaxed) & bit) != 0;
    if (!is_chooser_) return uses_cma_;
    const bool next_uses_cma = tuners_[size_class.index].choose(2) == 1;
    Counter& next = exchange_.choices(!is_odd);
    // Storing only changes leaves the line in everybody's cache.
    const std::uint64_t posted = next.load(std::memory_order_relaxed);
    if (((posted & bit) != 0) != next_uses_cma) next.store(posted ^ bit, std::memory_order_relaxed);
    began_ = Clock::now();
    return uses_cma_;
  }

  void end(SizeClass size_class) {
    if (is_chooser_)
      tuners_[size_class.index].record(uses_cma_ ? 1 : 0, size_class.bytes, Clock::now() - began_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static_assert(SizeClass::count <= 64);

  AddressExchange& exchange_;
  bool is_chooser_;
  bool uses_cma_ = false;
  std::uint64_t odd_calls_ = 0;
  Clock::time_point began_;
  std::array<OnlineTuner, SizeClass::count> tuners_{};
};

}  // namespace weft::impl
