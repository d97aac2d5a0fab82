// `weft spawn`, which the library has a launcher run. No user calls it.
//
//   weft spawn job        launches the request in its environment on this host
//   weft spawn detached   the same, but it is not left as a child of its caller
//   weft spawn rank WORD  becomes one rank of a program, under another launcher
#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/processes.hpp"
#include "comm/dynamic/port.hpp"
#include "process/spawn_request.hpp"

namespace weft::cli {
namespace {

App app_for(const impl::SpawnedProgram& program) {
  return {program.command, program.ranks, program.environment, program.folder};
}

// The ranks are not bound, since their parents have been dealt all the cores.
JobSpec job_for(const impl::SpawnRequest& request) {
  JobSpec job{.is_spawned = true};
  job.streams.reader.reset();
  for (const impl::SpawnedProgram& program : request.programs) {
    App& app = job.apps.emplace_back(app_for(program));
    app.environment.emplace_back(impl::parentage_variable, impl::spell(request.parentage));
    if (program.ranks > most_launched_ranks - job.ranks()) {
      throw Failure{1, "cannot spawn more than {} processes at once", most_launched_ranks};
    }
    job.bindings.resize(job.bindings.size() + program.ranks);
  }
  return job;
}

/// A failure that the parent has been told of is the parent's to handle.
int launch_spawned_job() {
  const auto request =
      impl::read_spelling<impl::SpawnRequest>(variable(impl::spawn_request_variable));
  ::unsetenv(impl::spawn_request_variable);
  const int status = exit_status_of([&] {
    redirect_mpi_to_weft();
    return launch(job_for(request));
  });
  return impl::report_end_of_children(request.parentage.port, status) ? 0 : status;
}

[[noreturn]] void become_spawned_rank(std::span<const std::string> parts) {
  const App app =
      app_for(impl::read_spelling<impl::SpawnedProgram>(fmt::format("{}", fmt::join(parts, ""))));
  enter_surroundings(app);
  become_rank(app.program);
}

}  // namespace

int spawn(const Words& words) {
  const std::string_view role = words.empty() ? "" : words.front().c_str();
  if (role == "rank") become_spawned_rank(std::span{words}.subspan(1));
  if (role != "job" && role != "detached") {
    throw Failure{Failure::bad_usage, "only MPI_Comm_spawn runs weft spawn; see weft --help"};
  }
  const pid_t launcher = role == "detached" ? ::fork() : 0;
  if (launcher < 0) impl::fail_system("cannot start the launcher of a spawned job");
  if (launcher > 0) return 0;
  return launch_spawned_job();
}

}  // namespace weft::cli
