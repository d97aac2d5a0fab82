// This process's part in Weft's job, which its first process group begins.
#pragma once

#include <torch/csrc/distributed/c10d/Types.hpp>

#include <weft/communicator.hpp>

namespace weft_torch {

/// Only the group's members call it.
weft::Communicator join_group(const c10d::DistributedBackendOptions& options);

/// Some rank may never come, so this one will not wait for it as it leaves.
void note_failure();

/// Waits for all ranks, unless something has failed. A process that exits with status 0 does so by
/// itself. Any other exit is a loss, which fails the calls that wait for this rank.
void leave_job(const weft::Communicator& everyone);

}  // namespace weft_torch
