// A call on a machine that need not exist. Unlike a verifier's `Cast`, it keeps no rank's plans.
#pragma once

#include <vector>

#include "plan/ir/placement.hpp"
#include "plan/select/selection.hpp"

namespace weft::impl {

/// Where a collective lets blocks differ they are all equal, and neighbours form a ring.
class SimulatedJob {
 public:
  SimulatedJob(const Call& call, Placement placement, Policy policy, TeamInfo medium);
  SimulatedJob(const SimulatedJob&) = delete;
  SimulatedJob& operator=(const SimulatedJob&) = delete;

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] const SelectionKey& key() const { return key_; }
  [[nodiscard]] Bytes block_size() const { return sizes_.empty() ? call_.block_size : sizes_[0]; }

  [[nodiscard]] Ref<const Schedule> schedule_of(int rank, const Selection& selection) const;
  /// As selected.
  [[nodiscard]] Ref<const Schedule> schedule_of(int rank, SelectionTrace& trace) const;

 private:
  template <class Choice>
  Ref<const Schedule> schedule(int rank, Choice& choice) const;

  Call call_;
  Placement placement_;
  Policy policy_;
  TeamInfo team_info_;
  std::vector<Bytes> sizes_;
  SelectionKey key_;
};

}  // namespace weft::impl
