#include "process/machine.hpp"

#include <dlfcn.h>
#include <hwloc.h>

#include <memory>
#include <span>

namespace weft::impl {
namespace {

void* hwloc_library() {
  static void* const library = ::dlopen("libhwloc.so.15", RTLD_NOW);
  return library;
}

#define WEFT_HWLOC(name) \
  reinterpret_cast<decltype(&hwloc_##name)>(::dlsym(hwloc_library(), "hwloc_" #name))

void add_parts(const hwloc_obj& part, const CpuSet& cpus, std::vector<HardwarePart>& parts) {
  if ((cpus_under(part) & cpus) != cpus) return;
  for (const hwloc_obj* one : {&part, static_cast<const hwloc_obj*>(part.memory_first_child)}) {
    if (one == nullptr) continue;
    parts.push_back({WEFT_HWLOC(obj_type_string)(one->type), static_cast<int>(one->logical_index)});
  }
  for (const hwloc_obj* child : std::span{part.children, part.arity})
    add_parts(*child, cpus, parts);
}

}  // namespace

void with_machine(const std::function<void(const hwloc_obj&)>& look) {
  hwloc_topology_t machine = nullptr;
  if (hwloc_library() == nullptr || WEFT_HWLOC(topology_init)(&machine) != 0) return;
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner{
      machine, WEFT_HWLOC(topology_destroy)};
  // This component moves the thread to every CPU in turn, to learn what Linux has already said.
  WEFT_HWLOC(topology_set_components)(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (WEFT_HWLOC(topology_load)(machine) == 0) look(*WEFT_HWLOC(get_obj_by_depth)(machine, 0, 0));
}

#undef WEFT_HWLOC

CpuSet cpus_under(const hwloc_obj& part) {
  CpuSet cpus;
  if (part.type == HWLOC_OBJ_PU) cpus.set(part.os_index);
  for (const hwloc_obj* child : std::span{part.children, part.arity}) cpus |= cpus_under(*child);
  return cpus;
}

std::vector<HardwarePart> parts_around(const CpuSet& cpus) {
  std::vector<HardwarePart> parts;
  with_machine([&](const hwloc_obj& machine) { add_parts(machine, cpus, parts); });
  if (parts.empty()) parts.push_back({"Machine"});
  return parts;
}

}  // namespace weft::impl
