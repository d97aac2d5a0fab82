// This host's hardware, as hwloc sees it. The library is loaded only when somebody asks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "process/cpus.hpp"

struct hwloc_obj;

namespace weft::impl {

/// Calls `look` with the root of the machine's tree, unless hwloc is missing or fails.
void with_machine(const std::function<void(const hwloc_obj&)>& look);

CpuSet cpus_under(const hwloc_obj& part);

struct HardwarePart {
  /// As hwloc names it: "Package", "NUMANode", "L3Cache", "Core", "PU" and so on.
  std::string type;
  /// Among the host's parts of that type.
  int index = 0;
};

/// The parts that have all of these CPUs, the machine first.
std::vector<HardwarePart> parts_around(const CpuSet& cpus);

}  // namespace weft::impl
