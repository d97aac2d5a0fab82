#include "message/route_chooser.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace weft::impl {
namespace {

// A route's first transfer finds the caches as another route left them, so a trial takes two.
constexpr std::uint8_t trial_length = 2;
// The share of the time that may be lost to trials of each slower route.
constexpr float trial_budget = 0.01F;
constexpr float least_trial_interval = 32;
// When the best route's cost moves by this factor, the machine has changed under the others too.
constexpr float upheaval = 1.5F;

}  // namespace

RouteChooser::SizeClass& RouteChooser::class_of(Bytes size) {
  // One class up to 16 KiB, then one for each doubling.
  const std::size_t doublings = std::bit_width((size - 1) >> 14);
  return classes_[std::min(doublings, classes_.size() - 1)];
}

bool RouteChooser::deserves_trial(const Record& record, float best) {
  if (record.cost == 0) return true;
  const auto since = static_cast<float>(record.since_tried);
  if (since < least_trial_interval) return false;
  if (best > record.best_when_tried * upheaval || best < record.best_when_tried / upheaval) {
    return true;
  }
  const float loss = trial_length * (record.cost - best);
  return since * best * trial_budget >= loss;
}

Route RouteChooser::choose(Bytes size) {
  SizeClass& sizes = class_of(size);
  const std::span records{sizes.records.data(), routes_};
  Record& best = *std::ranges::min_element(
      records, {}, [](const Record& record) { return record.cost == 0 ? 1e30F : record.cost; });

  for (Record& record : records) {
    ++record.since_tried;
    if (sizes.trials_left == 0 && (&record != &best || best.cost == 0) &&
        deserves_trial(record, best.cost)) {
      sizes.on_trial = static_cast<std::uint8_t>(&record - records.data());
      sizes.trials_left = trial_length;
    }
  }
  Record& chosen = sizes.trials_left > 0 ? records[sizes.on_trial] : best;
  if (sizes.trials_left > 0) --sizes.trials_left;
  chosen.since_tried = 0;
  chosen.best_when_tried = best.cost;
  return static_cast<Route>(&chosen - records.data());
}

void RouteChooser::record(Bytes size, Route route, std::chrono::nanoseconds took) {
  float& cost = class_of(size).records[static_cast<std::size_t>(route)].cost;
  const float sample = static_cast<float>(took.count() + 1) / static_cast<float>(size);
  // Noise only ever adds time, so good news counts at once and bad news must repeat.
  cost = cost == 0 || sample < cost ? sample : cost + (std::min(sample, 2 * cost) - cost) / 4;
}

}  // namespace weft::impl
