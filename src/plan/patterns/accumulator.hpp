// Receiving into bounded scratch, and reducing what arrives in rank order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"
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

/// Reduces other members' operands with this member's into `target`, in rank order, provided that
/// each adjoins those before it. `own` is either `target` itself or apart from it, and is never
/// copied first.
class Accumulator {
 public:
  Accumulator(PlanBuilder& plan, const Team& team, Slice own, Slice target)
      : plan_{plan}, team_{team}, value_{own}, target_{target}, staging_{plan, target.size} {}

  void add(Slice operand, int member) {
    const bool is_below = member < team_.self();
    plan_.reduce(target_, is_below ? operand : value_, is_below ? value_ : operand);
    value_ = target_;
  }
  /// Adds an operand that `member` sends.
  void receive(int member) {
    const Slice operand = value_ == target_ ? staging_.next(target_.size) : target_;
    plan_.recv(operand, team_[member]);
    add(operand, member);
  }

  /// Where the result is so far: `own` until something is added.
  [[nodiscard]] Slice value() const { return value_; }
  /// Makes sure that the result is in `target`.
  void finish() { plan_.copy(target_, value_); }

 private:
  PlanBuilder& plan_;
  const Team& team_;
  Slice value_;
  Slice target_;
  Staging staging_;
};

}  // namespace weft::impl
