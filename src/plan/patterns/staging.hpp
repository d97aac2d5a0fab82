#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "plan/ir/builder.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {

/// Scratch buffers for a series of messages. Short ones each get their own, so that all are in
/// flight at once; long ones take turns in two.
class Staging {
 public:
  Staging(PlanBuilder& plan, std::size_t longest)
      : plan_{plan},
        longest_{longest},
        limit_{std::max<std::size_t>(
            2, threshold::staging_up_to / std::max<std::size_t>(longest, 1))} {}

  [[nodiscard]] Slice next(std::size_t size) {
    if (buffers_.size() < limit_) buffers_.push_back(plan_.scratch(longest_));
    return buffers_[turn_++ % limit_].part(0, size);
  }

 private:
  PlanBuilder& plan_;
  std::size_t longest_;
  std::size_t limit_;
  std::size_t turn_ = 0;
  std::vector<Slice> buffers_;
};

}  // namespace weft::impl
