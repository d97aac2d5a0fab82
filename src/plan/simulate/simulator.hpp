// Predicts a call's time from the plans that its ranks would run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/ir/placement.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {

/// A call on a machine that need not exist. Unlike a verifier's `Cast`, it keeps no rank's plans.
/// Where a collective lets blocks differ they are all equal, and neighbours form a ring.
class SimulatedJob {
 public:
  SimulatedJob(const Call& call, Placement placement, Policy policy, TeamInfo medium);
  SimulatedJob(const SimulatedJob&) = delete;
  SimulatedJob& operator=(const SimulatedJob&) = delete;

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] const SelectionKey& key() const { return key_; }
  [[nodiscard]] Bytes block_size() const { return sizes_.empty() ? call_.block_size : sizes_[0]; }

  /// `choice` is a `Selection`, or a `SelectionTrace` to have one made.
  [[nodiscard]] Ref<const Schedule> schedule_of(int rank, auto& choice) const {
    TeamInfo team_info = team_info_;
    team_info.self = Rank{rank};
    const std::array neighbours{Rank{(rank + team_info.size - 1) % team_info.size},
                                Rank{(rank + 1) % team_info.size}};
    team_info.sources = team_info.destinations = neighbours;
    team_info.is_grid = true;
    return make_schedule(call_, team_info, choice);
  }

 private:
  Call call_;
  Placement placement_;
  Policy policy_;
  TeamInfo team_info_;
  std::vector<Bytes> sizes_;
  SelectionKey key_;
};

inline constexpr int most_simulated_ranks = 1'000'000;
/// Past this, an algorithm whose steps grow with the rank count gets its closed form.
inline constexpr int linear_plans_simulated_up_to = 1024;

struct Prediction {
  enum class Method : std::uint8_t {
    plans,
    /// There are too many fragments, so the first is run and the rest follow at its pace.
    first_fragment,
    /// The plans are too long even for one fragment.
    closed_form,
  };

  double microseconds;
  Method method;
};

std::optional<double> closed_form(const SimulatedJob& call, const Selection& selection);

/// The selection must be able to serve the call. None if it needs a closed form and has none.
std::optional<Prediction> simulate(const SimulatedJob& call, const Selection& selection);

}  // namespace weft::impl
