// Running a job on this machine. The launcher is two processes, and each cleans up if the other
// is killed:
//
//   weft run          forwards output and signals; may block on a slow reader
//   `- supervisor     starts the ranks, serves PMI and ends the job; never waits for a reader
//      |- ranks
//      `- weft spawn     the same again, for each job that the ranks spawn
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/launch/binding.hpp"
#include "cli/launch/streams.hpp"
#include "cli/program.hpp"

namespace weft::cli {

/// One of a job's programs, which consecutive ranks run.
struct App {
  Words program;
  int ranks = 0;
  Environment environment;
  /// Empty for the launcher's own.
  std::string folder;
};

struct JobSpec {
  std::vector<App> apps;
  std::vector<Binding> bindings;  ///< one for each rank
  Streams streams;
  bool keeps_going = false;
  bool shows_statuses = false;
  bool is_spawned = false;
  std::optional<std::chrono::seconds> time_limit;

  /// A rank for each binding.
  static JobSpec of(Words program, std::vector<Binding> bindings) {
    const auto ranks = static_cast<int>(bindings.size());
    return {{{std::move(program), ranks}}, std::move(bindings)};
  }

  [[nodiscard]] int ranks() const { return static_cast<int>(bindings.size()); }
  /// For each rank, the index of its app.
  [[nodiscard]] std::vector<int> app_numbers() const {
    std::vector<int> numbers;
    for (int app = 0; app < std::ssize(apps); ++app) {
      numbers.insert(numbers.end(), apps[app].ranks, app);
    }
    return numbers;
  }
};

inline constexpr int most_launched_ranks = 4096;

/// Returns the job's exit status once none of its processes is left.
int launch(const JobSpec& job);

}  // namespace weft::cli
