// The processor time that control groups allow this process, as container limits set it.
#pragma once

#include <filesystem>
#include <optional>

namespace weft::impl {

/// In CPUs, by the tightest of the process's groups and their ancestors. Nothing if none has a
/// limit.
std::optional<double> cpu_quota(const std::filesystem::path& own_groups = "/proc/self/cgroup",
                                const std::filesystem::path& mounts = "/sys/fs/cgroup");

}  // namespace weft::impl
