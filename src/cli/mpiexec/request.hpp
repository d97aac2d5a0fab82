// What the command line of `mpiexec` asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/launch/launch.hpp"
#include "cli/mpiexec/hosts.hpp"

namespace weft::cli {

/// A flag for one of the launchers that `mpiexec` may call. Without that launcher it is ignored.
struct ForeignFlag {
  enum class Owner : std::uint8_t { nobody, hydra, prrte };

  Owner owner;
  Words words;
};

struct MpiexecRequest {
  /// An app for which no count was given has 0 ranks. There are no bindings yet.
  JobSpec job;
  Environment environment;
  /// For the apps that name none.
  std::string folder;
  /// For each app, the hosts that were named with it.
  std::vector<HostList> hosts;
  std::optional<int> ranks_per_host;
  std::optional<int> ranks_per_socket;
  /// Neighbouring ranks go to different hosts.
  bool is_cyclic = false;

  /// `none`, or a part of the machine; empty unless one was named.
  std::string bind_to;
  std::optional<int> cores_per_rank;
  /// Each hardware thread counts as a core.
  bool uses_threads = false;
  /// All that the job may use, unless empty.
  Cpus cpus;
  /// Of each rank in turn, unless empty.
  std::vector<Cpus> cpus_by_rank;
  bool shows_bindings = false;

  bool is_quiet = false;
  std::vector<ForeignFlag> foreign_flags;
};

/// Throws `Failure` for bad flags, and exits after `--help` and `--version`.
MpiexecRequest read_mpiexec_flags(const Words& words);

template <class... Args>
[[noreturn]] void refuse_flags(fmt::format_string<Args...> format, Args... args) {
  throw Failure{Failure::bad_usage, "{}; see mpiexec --help",
                fmt::format(format, std::move(args)...)};
}

/// One line for the flags that are not for this launcher.
void warn_of_ignored_flags(const MpiexecRequest& request, ForeignFlag::Owner launcher);

}  // namespace weft::cli
