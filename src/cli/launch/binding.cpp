#include "cli/launch/binding.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "cli/failure.hpp"
#include "process/cpus.hpp"

namespace weft::cli {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

/// hwloc's plugins find devices, and loading them takes longer than a whole short job. Only the
/// environment can turn them off, and the ranks must not inherit that.
Topology topology_without_plugins() {
  const char* const variable = "HWLOC_PLUGINS_PATH";
  const bool set_by_user = std::getenv(variable) != nullptr;
  if (!set_by_user) ::setenv(variable, "", 1);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) impl::fail_system("cannot start hwloc");
  if (!set_by_user) ::unsetenv(variable);
  return {topology, hwloc_topology_destroy};
}

Topology load_topology() {
  Topology topology = topology_without_plugins();
  // This component moves the process to every CPU in turn, to learn what Linux has already said.
  hwloc_topology_set_components(topology.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_all_types_filter(topology.get(), HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_GROUP, HWLOC_OBJ_CORE}) {
    hwloc_topology_set_type_filter(
        topology.get(), type,
        type == HWLOC_OBJ_GROUP ? HWLOC_TYPE_FILTER_KEEP_STRUCTURE : HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (hwloc_topology_load(topology.get()) != 0) impl::fail_system("cannot read the CPU topology");
  return topology;
}

/// The CPUs that this process may use, grouped by their ancestor of this type.
std::vector<Cpus> available_cpus_by(hwloc_obj_type_t type) {
  const Topology topology = load_topology();
  const Bitmap given{hwloc_bitmap_alloc(), hwloc_bitmap_free};
  if (hwloc_get_cpubind(topology.get(), given.get(), HWLOC_CPUBIND_THREAD) != 0) {
    impl::fail_system("cannot tell which CPUs this process may use");
  }
  std::vector<Cpus> groups;
  hwloc_obj_t last_group = nullptr;
  hwloc_obj_t cpu = nullptr;
  while ((cpu = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_PU, cpu)) != nullptr) {
    if (hwloc_bitmap_isset(given.get(), cpu->os_index) == 0) continue;
    hwloc_obj_t group = hwloc_get_ancestor_obj_by_type(topology.get(), type, cpu);
    if (group == nullptr || group != last_group) groups.emplace_back();
    groups.back().push_back(static_cast<int>(cpu->os_index));
    last_group = group;
  }
  return groups;
}

}  // namespace

std::vector<Cpus> available_cores() { return available_cpus_by(HWLOC_OBJ_CORE); }

int count_available_sockets() {
  return static_cast<int>(available_cpus_by(HWLOC_OBJ_PACKAGE).size());
}

std::vector<Binding> divide(const std::vector<Cpus>& cores, int ranks,
                            std::optional<int> cores_per_rank) {
  const int available = static_cast<int>(cores.size());
  const auto used = cores_per_rank ? std::int64_t{ranks} * *cores_per_rank : available;
  if (cores_per_rank && used > available) {
    throw Failure{Failure::bad_usage,
                  "-n {} with --cores-per-rank {} needs {} cores, but has {}",
                  ranks,
                  *cores_per_rank,
                  used,
                  available};
  }
  std::vector<Binding> bindings(ranks);
  const bool is_oversubscribed = ranks > used;
  if (is_oversubscribed && ranks % used != 0) return bindings;
  for (int rank = 0; rank < ranks; ++rank) {
    Binding& binding = bindings[rank];
    const auto first = is_oversubscribed ? rank % used : rank * used / ranks;
    const auto end = is_oversubscribed ? first + 1 : (rank + 1) * used / ranks;
    for (auto core = first; core < end; ++core) {
      ++binding.cores;
      binding.cpus.insert(binding.cpus.end(), cores[core].begin(), cores[core].end());
    }
    std::ranges::sort(binding.cpus);
  }
  return bindings;
}

void bind_to(const Binding& binding) {
  if (binding.cpus.empty()) return;
  impl::CpuSet cpus;
  for (const int cpu : binding.cpus) cpus.set(cpu);
  if (!impl::bind_this_thread(cpus)) {
    impl::fail_system("cannot bind to CPUs {} (try --bind-to none)", as_ranges(binding.cpus));
  }
}

void report_bindings(const std::vector<Binding>& bindings) {
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    if (const Binding& binding = bindings[rank]; binding.cores == 0) {
      impl::log_line("rank {} is not bound", rank);
    } else {
      impl::log_line("rank {} is bound to {} {}: CPUs {}", rank, binding.cores,
                     binding.cores == 1 ? "core" : "cores", as_ranges(binding.cpus));
    }
  }
}

std::string as_ranges(const Cpus& cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", cpus[first]);
    if (last > first) text += fmt::format("-{}", cpus[last]);
  }
  return text;
}

}  // namespace weft::cli
