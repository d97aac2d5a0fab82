// Starting the ranks' processes, and ending every process below this one.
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
  void restore() const;

  sigset_t blocked_signals;
  rlimit open_files;
};

/// Blocks all signals and allows as many open files as possible. Throws if the ranks need more.
Inheritance prepare_process(int ranks);

struct RankProcess {
  pid_t pid = 0;  ///< 0 once it has ended
  impl::FileDescriptor pmi;
};

/// Gives this process the app's variables and folder.
void enter_surroundings(const App& app);

/// Returns once every rank has become the program. Throws if one cannot, leaving the caller to end
/// the others.
std::vector<RankProcess> spawn_ranks(const JobSpec& job, const Inheritance& inheritance,
                                     OutputEnds ends);

/// Makes this process a subreaper, so that no descendant can escape by losing its parent or by
/// starting a session.
void adopt_orphans();

/// The failure of a process that a signal ended, from its status as `waitpid` gives it.
Failure killed(std::string_view who, int wait_status);

/// Whether a signal has stopped the process.
bool is_stopped(pid_t process);

/// Each process gets the signal before its children do.
void signal_descendants(int signal);

/// Returns when no descendant is left. Costs one system call when there was none.
void kill_descendants();

}  // namespace weft::cli
