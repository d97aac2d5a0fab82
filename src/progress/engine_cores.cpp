#include "progress/engine_cores.hpp"

#include <hwloc.h>

#include <span>

#include "process/machine.hpp"

namespace weft::impl {
namespace {

// Only a rank with spare CPUs to choose from loads hwloc, and on the engine's own thread.
CpuSet nearest_here(const CpuSet& own, const CpuSet& spare) {
  CpuSet nearest = spare;
  if (spare.count() > 1) {
    with_machine([&](const hwloc_obj& machine) { nearest = nearest_cpus(machine, own, spare); });
  }
  return nearest;
}

std::vector<int> listed(const CpuSet& cpus) {
  std::vector<int> list;
  for (int cpu = 0; list.size() < cpus.count(); ++cpu) {
    if (cpus[cpu]) list.push_back(cpu);
  }
  return list;
}

}  // namespace

CpuSet nearest_cpus(const hwloc_obj& part, const CpuSet& own, const CpuSet& spare) {
  for (const hwloc_obj* child : std::span{part.children, part.arity}) {
    const CpuSet inside = cpus_under(*child);
    if ((inside & own) == own && (inside & spare).any()) return nearest_cpus(*child, own, spare);
  }
  return cpus_under(part) & spare;
}

bool EngineCores::place_this_thread(std::size_t index) const {
  const CpuSet spare = given & ~taken;
  const std::vector<int> choices = named.empty() ? listed(nearest_here(own, spare)) : named;
  if (!choices.empty()) {
    const int cpu = choices[(threads_before + index) % choices.size()];
    const std::size_t supply = named.empty() ? spare.count() : named.size();
    if (bind_this_thread(CpuSet{}.set(cpu))) return !taken[cpu] && supply >= threads_on_host;
  }
  // This thread has inherited the affinity of its starter, which OpenMP may have narrowed.
  bind_this_thread(own);
  return false;
}

}  // namespace weft::impl
