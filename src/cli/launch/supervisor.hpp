// The process that starts the ranks, serves them PMI, and sees to it that the job ends.
#pragma once

#include <string_view>

#include "cli/launch/spawn.hpp"

namespace weft::cli {

/// What the launcher sends its supervisor for each signal that it gets. SIGPIPE says that a reader
/// of the output has left.
struct SignalNotice {
  unsigned char signal;
  bool typed;  ///< came from the terminal, which has sent it to the ranks too
};

/// Runs the job and returns its exit status. All signals are blocked; notices come on `launcher`,
/// and when that closes the job is killed. What is then left in the channels of `output` is
/// forwarded in the launcher's place.
int supervise(const JobSpec& job, const Inheritance& inheritance, OutputEnds ends, Output& output,
              int launcher);

/// The failure of a process that a signal ended, from its status as `waitpid` gives it.
Failure killed(std::string_view who, int wait_status);

}  // namespace weft::cli
