// The two ways to name a process. A `Rank` is a third, within one communicator.
#pragma once

#include <weft/types.hpp>

#include <compare>
#include <cstdint>

namespace weft::impl {

/// An index in this process's `ProcessTable`. Within the own job it is the rank that the launcher
/// gave. Another job numbers the same processes differently, so an index is never sent.
using Process = Number<struct ProcessMeaning, int>;

/// Random, and known only to a job and the jobs that it has met. So it both names the job and
/// tells its messages from a stranger's.
using JobKey = std::uint64_t;

/// Means the same in every process. It has no padding, so it can be sent as it is.
struct ProcessName {
  JobKey job = 0;
  std::int64_t rank = 0;

  auto operator<=>(const ProcessName&) const = default;
};

/// Equal for processes that share memory: the job that has made that memory, and its node there.
struct NodeName {
  JobKey job = 0;
  std::int64_t node = 0;

  auto operator<=>(const NodeName&) const = default;
};

/// Names a communicator in every process, for good. No communicator has 0.
using CommunicatorKey = std::uint64_t;

}  // namespace weft::impl
