// Ending every process below this one. The caller is a subreaper, so none can escape by losing
// its parent or by starting a session.
#pragma once

#include <sys/types.h>

namespace weft::cli {

/// Makes this process the parent of each descendant whose own parent ends.
void adopt_orphans();

/// Whether a signal has stopped the process.
bool is_stopped(pid_t process);

void signal_descendants(int signal);

/// Returns when no descendant is left. Costs one system call when there was none.
void kill_descendants();

}  // namespace weft::cli
