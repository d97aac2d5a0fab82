// From a program's algorithm to a schedule, to run or to verify.
#pragma once

#include <cstddef>

#include <weft/plan.hpp>

#include "plan/select/schedule.hpp"

namespace weft::detail {

/// What an algorithm may know of its call. Buffers are counted in values.
struct Occasion {
  Rank rank;
  int size = 1;
  std::size_t value_size = 1;
  bool in_place = false;
  std::size_t input_count = 0;
  std::size_t output_count = 0;
  bool has_operator = false;
};

/// One fragment, over messages. No step leaves its buffers, whatever the algorithm does.
impl::Ref<const impl::Schedule> schedule_of(const Algorithm& algorithm, const Occasion& occasion);

}  // namespace weft::detail
