#include "process/cpu_quota.hpp"

#include <algorithm>
#include <fstream>
#include <string>

#include "base/text.hpp"

namespace weft::impl {
namespace {

// No limit reads "max" in version 2 of control groups, and -1 in version 1.
std::optional<double> quota_in(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

}  // namespace

// A line is a number, the controllers and a path. Version 2 names no controller.
std::optional<double> cpu_quota(const std::filesystem::path& own_groups,
                                const std::filesystem::path& mounts) {
  std::optional<double> least;
  std::ifstream lines{own_groups};
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), "cpu") == 0) continue;
    // In a container the path may be the host's, and only its root is mounted.
    for (auto group = std::filesystem::path{path}.relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_in(mounts / controllers / group)) {
        least = std::min(*quota, least.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace weft::impl
