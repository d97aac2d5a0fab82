// The jobs that a job's ranks have spawned. Each has a launcher of its own, `weft spawn`, which is
// a child of this job's supervisor.
#pragma once

#include <string>
#include <vector>

#include "cli/launch/processes.hpp"

namespace weft::cli {

class SpawnedJobs {
 public:
  /// Takes the ends that are for such jobs.
  SpawnedJobs(OutputEnds& ends, const Inheritance& inheritance, bool keeps_going)
      : out_{std::move(ends.spawned_out)},
        err_{std::move(ends.spawned_err)},
        inheritance_{inheritance},
        keeps_going_{keeps_going} {}

  /// For a spelt `SpawnRequest`. Says whether there was a process to be had.
  bool start(const std::string& request);
  /// Says whether that child was one of the launchers.
  bool note_exit(pid_t child) { return std::erase(launchers_, child) != 0; }
  [[nodiscard]] bool empty() const { return launchers_.empty(); }
  /// They pass it on to their ranks, whom no terminal reaches.
  void signal(int number) const;

 private:
  impl::FileDescriptor out_;
  impl::FileDescriptor err_;
  Inheritance inheritance_;
  bool keeps_going_;
  std::vector<pid_t> launchers_;
};

}  // namespace weft::cli
