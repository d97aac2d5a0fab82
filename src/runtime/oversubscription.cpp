#include "runtime/oversubscription.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/settings.hpp"

namespace weft::impl {
namespace {

CpuSet look_up_cores(Launcher& launcher, const Group& processes) {
  CpuSet all;
  for (const Process process : processes.members()) {
    all |= CpuSet{launcher.lookup(process, "cores")};
  }
  return all;
}

void require_usable(const std::vector<int>& cpus) {
  const long count = ::sysconf(_SC_NPROCESSORS_CONF);
  for (const int cpu : cpus) {
    if (cpu < count) continue;
    fail(Errc::setting, "WEFT_ENGINE_CORES names CPU {}, but this host has only 0 to {}", cpu,
         count - 1);
  }
}

}  // namespace

void publish_cores(Launcher& launcher) {
  if (settings().nodes.empty()) return;
  const std::string bits = cpus_of(0).to_string();
  launcher.publish("cores", bits.substr(std::min(bits.find('1'), bits.size() - 1)));
}

HostUse survey_host(Launcher& launcher, const Node& node, const Group& ranks) {
  require_usable(settings().engine_cores);
  const CpuSet own = cpus_of(0);
  const CpuSet taken = settings().nodes.empty() ? node.cpus() : look_up_cores(launcher, ranks);
  const auto threads = static_cast<std::size_t>(settings().engine_threads);
  // The parent of a job of one is no launcher, and a user who bound that job meant it.
  return {.cores = {.own = own,
                    .taken = taken,
                    .given = launcher.size() > 1 ? cpus_of(::getppid()) : own,
                    .named = settings().engine_cores,
                    .threads_on_host = threads * ranks.size(),
                    .threads_before = threads * ranks.rank_of(launcher.self()).value_or(Rank{})},
          .is_oversubscribed = std::cmp_less(taken.count(), ranks.size())};
}

}  // namespace weft::impl
