// A call on a machine that need not exist. Unlike a verifier's `Cast`, it keeps no rank's plans.
#pragma once

#include <vector>

#include "plan/placement.hpp"
#include "plan/selection.hpp"

namespace weft::impl {

/// Where a collective lets blocks differ they are all equal, and neighbours form a ring.
class Sketch {
 public:
  Sketch(const Call& call, Placement placement, Policy policy, Party medium);
  Sketch(const Sketch&) = delete;
  Sketch& operator=(const Sketch&) = delete;

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] Bytes block_size() const { return sizes_.empty() ? call_.block_size : sizes_[0]; }

  [[nodiscard]] Ref<const Schedule> schedule_of(int rank, const Selection& selection) const;
  /// As selected.
  [[nodiscard]] Ref<const Schedule> schedule_of(int rank, Account& account) const;

 private:
  template <class Choice>
  Ref<const Schedule> schedule(int rank, Choice& choice) const;

  Call call_;
  Placement placement_;
  Policy policy_;
  Party party_;
  std::vector<Bytes> sizes_;
  Facts facts_;
};

}  // namespace weft::impl
