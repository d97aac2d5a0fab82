// Every algorithm by collective and name.
#pragma once

#include <span>
#include <string_view>

#include "plan/call.hpp"

namespace weft::impl {

class Arguments;
class PlanBuilder;

struct Algorithm {
  Collective kind;
  std::string_view name;
  void (*write)(PlanBuilder& plan, const Arguments& arguments);
};

std::span<const Algorithm> all_algorithms();

/// Fails, with the valid names, if `kind` has no such algorithm.
const Algorithm& find_algorithm(Collective kind, std::string_view name);

}  // namespace weft::impl
