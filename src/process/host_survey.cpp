#include "process/host_survey.hpp"

#include <fstream>
#include <string>

#include "base/error.hpp"
#include "base/host.hpp"

namespace weft::impl {
namespace {

/// The kernel's boot id tells apart machines that share a name, such as `localhost`.
std::string host_identity() {
  std::string boot_id;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot_id;
  return host_name() + ' ' + boot_id;
}

std::string describe_hosts(Launcher& launcher) {
  const ProcessMapping mapping = ProcessMapping::from_names(
      launcher.size(), [&](Process process) { return launcher.lookup(process, "host"); });
  std::string text = "(vector";
  for (int process = 0; process < launcher.size(); ++process) {
    text += fmt::format(",{}", mapping.host_of(Process{process}));
  }
  return text + ')';
}

}  // namespace

// Only rank 0 reads the names, or the launcher would serve a lookup for each pair of processes.
ProcessMapping map_by_host_names(Launcher& launcher) {
  launcher.publish("host", host_identity());
  launcher.fence();
  if (launcher.self() == 0) launcher.publish("hosts", describe_hosts(launcher));
  launcher.fence();
  auto mapping = ProcessMapping::parse(launcher.lookup(Process{0}, "hosts"), launcher.size());
  if (!mapping) fail(Errc::system, "rank 0 published a damaged list of hosts");
  return *std::move(mapping);
}

}  // namespace weft::impl
