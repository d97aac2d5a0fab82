// `mpiexec`: `weft run`, or the cluster's launcher, for job scripts that were written for the
// mpiexec of MPICH or of Open MPI.
#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/mpiexec/cluster.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

std::vector<Cpus> usable_cores(const MpiexecRequest& request) {
  if (!request.cpus.empty()) bind_to({.cpus = request.cpus});
  std::vector<Cpus> cores = available_cores();
  if (!request.uses_threads) return cores;
  std::vector<Cpus> threads;
  for (const Cpus& core : cores) {
    for (const int cpu : core) threads.push_back({cpu});
  }
  return threads;
}

/// Gives each app its number of ranks, and returns their sum.
int count_local_ranks(MpiexecRequest& request, int cores) {
  std::vector<App>& apps = request.job.apps;
  if (const auto each = request.ranks_per_socket) {
    request.ranks_per_host = std::min(*each, most_launched_ranks + 1) * count_available_sockets();
  }
  const int usual = apps.size() > 1 ? 1 : std::max(1, cores / request.cores_per_rank.value_or(1));
  int ranks = 0;
  for (std::size_t number = 0; number < apps.size(); ++number) {
    App& app = apps[number];
    const int slots = request.hosts[number].slots();
    if (app.ranks == 0) app.ranks = request.ranks_per_host.value_or(slots != 0 ? slots : usual);
    ranks += app.ranks;
    if (ranks > most_launched_ranks) {
      throw Failure{Failure::bad_usage, "the programs have more than {} ranks in all",
                    most_launched_ranks};
    }
  }
  return ranks;
}

std::vector<Binding> bindings_for(MpiexecRequest& request) {
  const std::vector<Cpus> cores = usable_cores(request);
  const int ranks = count_local_ranks(request, static_cast<int>(cores.size()));
  std::vector<Binding> bindings(ranks);
  if (request.bind_to == "none") return bindings;
  if (request.cpus_by_rank.empty()) return divide(cores, ranks, request.cores_per_rank);
  for (int rank = 0; rank < ranks; ++rank) {
    const Cpus& cpus = request.cpus_by_rank[rank % request.cpus_by_rank.size()];
    bindings[rank] = {static_cast<int>(cpus.size()), cpus};
  }
  return bindings;
}

int launch_here(MpiexecRequest request) {
  for (const App& app : request.job.apps) {
    if (!app.folder.empty() && !std::filesystem::is_directory(app.folder)) {
      refuse_flags("-wdir is '{}', which is no folder", app.folder);
    }
  }
  warn_of_ignored_flags(request, ForeignFlag::Owner::nobody);
  request.job.bindings = bindings_for(request);
  if (request.shows_bindings) report_bindings(request.job.bindings);
  redirect_mpi_to_weft();
  return launch(request.job);
}

std::optional<std::chrono::seconds> time_limit_in_environment() {
  const std::string_view text = variable("MPIEXEC_TIMEOUT");
  const std::optional<int> seconds = text.empty() ? 0 : impl::parse_integer<int>(text);
  if (!seconds) {
    throw Failure{Failure::bad_usage, "MPIEXEC_TIMEOUT is '{}', but must be whole seconds", text};
  }
  return seconds > 0 ? std::optional{std::chrono::seconds{*seconds}} : std::nullopt;
}

int mpiexec(const Words& words) {
  MpiexecRequest request = read_mpiexec_flags(words);
  for (App& app : request.job.apps) {
    if (app.folder.empty()) app.folder = request.folder;
  }
  set_variables(request.environment);
  impl::job_policy();  // a bad setting is reported here once, rather than by every rank
  if (!request.job.time_limit) request.job.time_limit = time_limit_in_environment();
  if (!spans_hosts(request)) return launch_here(std::move(request));
  const Words command = cluster_command(std::move(request));
  if (impl::settings().log == impl::Settings::Log::info)
    impl::log_line("running {}", as_command_line(command));
  throw cannot_start(command.front(), try_to_become(command));
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] { return weft::cli::mpiexec({words + 1, words + count}); });
}
