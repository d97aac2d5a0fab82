#include "base/online_tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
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

std::string TimedChoice::describe() const {
  const auto total = static_cast<double>(bytes[0] + bytes[1] + bytes[2]);
  std::string text;
  for (std::size_t way = 0; way < ways; ++way) {
    if (bytes[way] == 0) continue;
    text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", names[way],
                        100 * static_cast<double>(bytes[way]) / total);
  }
  return text;
}

bool OnlineTuner::SizeClass::deserves_trial(const Record& record, float best) const {
  if (record.cost == 0) return true;
  const auto since = static_cast<float>(record.since_tried);
  if (since < least_trial_interval) return false;
  // Page faults slow the first turns, so early measurements are checked again soon.
  if (record.since_tried >= choices - choices / 4) return true;
  if (best > record.best_when_tried * upheaval || best < record.best_when_tried / upheaval) {
    return true;
  }
  const float loss = trial_length * (record.cost - best);
  return since * best * trial_budget >= loss;
}

std::size_t OnlineTuner::SizeClass::choose(std::size_t ways) {
  const std::span open{records.data(), ways};
  Record& best = *std::ranges::min_element(open, {}, [](const Record& record) {
    return record.cost == 0 ? std::numeric_limits<float>::max() : record.cost;
  });

  ++choices;
  for (Record& record : open) {
    ++record.since_tried;
    if (trials_left == 0 && (&record != &best || best.cost == 0) &&
        deserves_trial(record, best.cost)) {
      on_trial = static_cast<std::uint8_t>(&record - records.data());
      trials_left = trial_length;
    }
  }
  Record& chosen = trials_left > 0 ? records[on_trial] : best;
  if (trials_left > 0) --trials_left;
  chosen.since_tried = 0;
  chosen.best_when_tried = best.cost;
  return &chosen - records.data();
}

// One class up to 8 KiB, and then one for each doubling.
OnlineTuner::SizeClass& OnlineTuner::class_of(std::size_t bytes) {
  return classes_[std::min<std::size_t>(std::bit_width((bytes - 1) >> 13), classes_.size() - 1)];
}

std::size_t OnlineTuner::choose(std::size_t bytes, std::size_t ways) {
  const std::optional<std::size_t> pinned = choice_->pinned;
  if (pinned) return *pinned < ways ? *pinned : 0;
  return class_of(bytes).choose(ways);
}

void OnlineTuner::record(std::size_t way, std::size_t bytes, std::chrono::nanoseconds took) {
  if (choice_->is_counted) choice_->bytes[way] += bytes;
  float& cost = class_of(bytes).records[way].cost;
  const float sample = static_cast<float>(took.count() + 1) / static_cast<float>(bytes);
  // Noise only ever adds time, so good news counts at once and bad news must repeat.
  cost = cost == 0 || sample < cost ? sample : cost + (std::min(sample, 2 * cost) - cost) / 4;
}

}  // namespace weft::impl
