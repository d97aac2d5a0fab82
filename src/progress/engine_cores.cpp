#include "progress/engine_cores.hpp"

#include <dlfcn.h>
#include <hwloc.h>

#include <span>

namespace weft::impl {
namespace {

CpuSet cpus_under(const hwloc_obj& part) {
  CpuSet cpus;
  if (part.type == HWLOC_OBJ_PU) cpus.set(part.os_index);
  for (const hwloc_obj* child : std::span{part.children, part.arity}) cpus |= cpus_under(*child);
  return cpus;
}

// Only a rank with spare CPUs to choose from loads hwloc, and on the engine's own thread.
CpuSet nearest_here(const CpuSet& own, const CpuSet& spare) {
  void* const library = spare.count() > 1 ? ::dlopen("libhwloc.so.15", RTLD_NOW) : nullptr;
  if (library == nullptr) return spare;
#define WEFT_HWLOC(name) reinterpret_cast<decltype(&hwloc_##name)>(::dlsym(library, "hwloc_" #name))
  hwloc_topology_t machine = nullptr;
  if (WEFT_HWLOC(topology_init)(&machine) != 0) return spare;
  // This component moves the thread to every CPU in turn, to learn what Linux has already said.
  WEFT_HWLOC(topology_set_components)(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  const CpuSet nearest =
      WEFT_HWLOC(topology_load)(machine) == 0
          ? nearest_cpus(*WEFT_HWLOC(get_obj_by_depth)(machine, 0, 0), own, spare)
          : spare;
  WEFT_HWLOC(topology_destroy)(machine);
#undef WEFT_HWLOC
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
