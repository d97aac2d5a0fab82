#include "base/online_tuner.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace weft::impl {
namespace {

// A way's first turn finds the caches as another way left them, so a trial takes two.
constexpr std::uint8_t trial_length = 2;
// The share of the time that may be lost to trials of each slower way.
constexpr float trial_budget = 0.01F;
constexpr float least_trial_interval = 16;
// When the best way's cost moves by this factor, the machine has changed under the others too.
constexpr float upheaval = 1.5F;

}  // namespace

bool OnlineTuner::deserves_trial(const Record& record, float best) const {
  if (record.cost == 0) return true;
  const auto since = static_cast<float>(record.since_tried);
  if (since < least_trial_interval) return false;
  // Page faults slow the first turns, so early measurements are checked again soon.
  if (record.since_tried >= choices_ - choices_ / 4) return true;
  if (best > record.best_when_tried * upheaval || best < record.best_when_tried / upheaval) {
    return true;
  }
  const float loss = trial_length * (record.cost - best);
  return since * best * trial_budget >= loss;
}

std::size_t OnlineTuner::choose(std::size_t ways) {
  const std::span records{records_.data(), ways};
  Record& best = *std::ranges::min_element(records, {}, [](const Record& record) {
    return record.cost == 0 ? std::numeric_limits<float>::max() : record.cost;
  });

  ++choices_;
  for (Record& record : records) {
    ++record.since_tried;
    if (trials_left_ == 0 && (&record != &best || best.cost == 0) &&
        deserves_trial(record, best.cost)) {
      on_trial_ = static_cast<std::uint8_t>(&record - records.data());
      trials_left_ = trial_length;
    }
  }
  Record& chosen = trials_left_ > 0 ? records[on_trial_] : best;
  if (trials_left_ > 0) --trials_left_;
  chosen.since_tried = 0;
  chosen.best_when_tried = best.cost;
  return &chosen - records.data();
}

void OnlineTuner::record(std::size_t way, std::size_t bytes, std::chrono::nanoseconds took) {
  float& cost = records_[way].cost;
  const float sample = static_cast<float>(took.count() + 1) / static_cast<float>(bytes);
  // Noise only ever adds time, so good news counts at once and bad news must repeat.
  cost = cost == 0 || sample < cost ? sample : cost + (std::min(sample, 2 * cost) - cost) / 4;
}

}  // namespace weft::impl
