// Running a job on this machine. The launcher is two processes, and each cleans up if the other
// is killed:
//
//   weft run          forwards output and signals; may block on a slow reader
//   `- supervisor     starts the ranks, serves PMI and ends the job; never waits for a reader
//      `- ranks
#pragma once

#include <vector>

#include "cli/launch/binding.hpp"
#include "cli/program.hpp"

namespace weft::cli {

struct JobSpec {
  Words program;
  std::vector<Binding> bindings;  ///< one for each rank
  bool label = false;
  bool keeps_going = false;

  [[nodiscard]] int ranks() const { return static_cast<int>(bindings.size()); }
};

/// Returns the job's exit status once none of its processes is left.
int launch(const JobSpec& job);

}  // namespace weft::cli
