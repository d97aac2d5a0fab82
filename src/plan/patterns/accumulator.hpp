#pragma once

#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"
#include "plan/patterns/staging.hpp"

namespace weft::impl {

/// Reduces other members' operands with this member's into `target`, in rank order, provided that
/// each adjoins those before it. `own` is either `target` itself or apart from it, and is never
/// copied first.
class Accumulator {
 public:
  Accumulator(PlanBuilder& plan, const Team& team, Slice own, Slice target)
      : plan_{plan}, team_{team}, value_{own}, target_{target}, staging_{plan, target.size} {}

  void add(Slice operand, int member);
  /// Adds an operand that `member` sends.
  void receive(int member);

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
