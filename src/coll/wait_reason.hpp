// Why a collective cannot go on, for reports.
#pragma once

#include <cstddef>

#include "plan/ir/plan.hpp"

namespace weft::impl {

struct WaitReason {
  enum class Kind : std::uint8_t {
    unknown,
    step,
    buffer,    ///< earlier calls, here or on other ranks, still have its slots or resources
    transfer,  ///< all ranks have come, and some are still copying
  };

  /// `step` is one of the plan's own.
  static WaitReason in(const Plan& plan, const Step& step) {
    return {Kind::step, static_cast<std::size_t>(&step - plan.steps.data()), plan.steps.size(),
            step.action, step.peer};
  }

  Kind kind = Kind::unknown;
  std::size_t step = 0;
  std::size_t steps = 0;
  Action action{};
  Rank peer = no_rank;
};

}  // namespace weft::impl
