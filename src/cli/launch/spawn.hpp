// Starting the ranks' processes.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>
#include <vector>

#include "base/file_descriptor.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/output.hpp"

namespace weft::cli {

/// What the launcher changes for itself, as it was before. The ranks get that back.
struct Inheritance {
  sigset_t blocked_signals;
  rlimit open_files;
};

struct RankProcess {
  pid_t pid = 0;  ///< 0 once it has ended
  impl::FileDescriptor pmi;
};

/// Returns once every rank has become the program. Throws if one cannot, leaving the caller to end
/// the others.
std::vector<RankProcess> spawn_ranks(const JobSpec& job, const Inheritance& inheritance,
                                     OutputEnds ends);

}  // namespace weft::cli
