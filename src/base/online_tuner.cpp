#include "base/online_tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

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

OnlineTuner::Record& OnlineTuner::SizeClass::best_of(Ways ways) {
  return *std::ranges::min_element(records, {}, [&](const Record& record) {
    const bool counts = record.cost != 0 && ways[&record - records.data()];
    return counts ? record.cost : std::numeric_limits<float>::max();
  });
}

std::size_t OnlineTuner::SizeClass::choose(Ways ways) {
  Record& best = best_of(ways);
  ++choices;
  if (!ways[on_trial]) trials_left = 0;
  for (Record& record : records) {
    if (!ways[&record - records.data()]) continue;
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

std::size_t OnlineTuner::choose(std::size_t bytes, Ways ways) {
  const std::optional<std::size_t> pinned = choice_->pinned;
  if (pinned) return ways[*pinned] ? *pinned : 0;
  return class_of(bytes).choose(ways);
}

std::optional<std::size_t> OnlineTuner::best(std::size_t bytes) {
  SizeClass& size_class = class_of(bytes);
  const Record& record = size_class.best_of(Ways{}.set());
  if (record.cost == 0) return std::nullopt;
  return &record - size_class.records.data();
}

void OnlineTuner::record_part(std::size_t way, std::size_t bytes, std::size_t part,
                              std::chrono::nanoseconds took) {
  if (choice_->is_counted) choice_->bytes[way] += part;
  float& cost = class_of(bytes).records[way].cost;
  const float sample = static_cast<float>(took.count() + 1) / static_cast<float>(part);
  // Noise only ever adds time, so good news counts at once and bad news must repeat.
  cost = cost == 0 || sample < cost ? sample : cost + (std::min(sample, 2 * cost) - cost) / 4;
}

}  // namespace weft::impl
