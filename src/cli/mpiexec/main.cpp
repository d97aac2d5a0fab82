// `mpiexec`: `weft run` for job scripts that were written for another MPI.
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/host.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "cli/mpiexec/command_line.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

bool is_this_host(std::string_view name) {
  const auto short_form = [](std::string_view host) { return host.substr(0, host.find('.')); };
  const std::string own = impl::host_name();
  return name == "localhost" || name == "127.0.0.1" || short_form(name) == short_form(own);
}

/// The job's programs as a launcher of several hosts takes them.
std::string under_other_launcher(const JobSpec& job) {
  Words words;
  for (const App& app : job.apps) {
    if (!words.empty()) words.emplace_back(":");
    if (app.ranks != 0) words.insert(words.end(), {"-n", std::to_string(app.ranks)});
    words.insert(words.end(), {impl::installation_prefix() + "/bin/weft", "exec"});
    words.insert(words.end(), app.program.begin(), app.program.end());
  }
  return as_command_line(words);
}

// Running all ranks here would waste the allocation, and say nothing.
void refuse_other_hosts(const MpiexecRequest& request) {
  constexpr const char* limit = "Weft's mpiexec starts ranks on this host only";
  const std::string programs = under_other_launcher(request.job);
  if (!std::ranges::all_of(request.hosts, is_this_host)) {
    const std::set<std::string> hosts{request.hosts.begin(), request.hosts.end()};
    throw Failure{Failure::bad_usage, "{}; with MPICH's launcher, run: mpiexec.hydra -hosts {} {}",
                  limit, as_command_line({fmt::format("{}", fmt::join(hosts, ","))}), programs};
  }
  const char* const nodes = std::getenv("SLURM_JOB_NUM_NODES");
  if (request.hosts.empty() && nodes != nullptr && impl::parse_integer<int>(nodes) > 1) {
    throw Failure{Failure::bad_usage,
                  "{}, but Slurm has given this job {}; run: srun --mpi=pmi2 {}", limit, nodes,
                  programs};
  }
}

void count_and_bind(MpiexecRequest& request) {
  const std::vector<Cpus> cores = available_cores();
  std::vector<App>& apps = request.job.apps;
  const int usual = apps.size() > 1 ? 1 : static_cast<int>(cores.size());
  int ranks = 0;
  for (std::size_t number = 0; number < apps.size(); ++number) {
    App& app = apps[number];
    const int slots = request.slots[number];
    if (app.ranks == 0) app.ranks = request.ranks_per_host.value_or(slots != 0 ? slots : usual);
    ranks += app.ranks;
    if (ranks > most_launched_ranks) {
      throw Failure{Failure::bad_usage, "the programs have more than {} ranks in all",
                    most_launched_ranks};
    }
  }
  request.job.bindings =
      request.binds ? divide(cores, ranks, std::nullopt) : std::vector<Binding>(ranks);
}

std::optional<std::chrono::seconds> wanted_time_limit() {
  const char* const text = std::getenv("MPIEXEC_TIMEOUT");
  if (text == nullptr) return std::nullopt;
  const std::optional<int> seconds = impl::parse_integer<int>(text);
  if (!seconds) {
    throw Failure{Failure::bad_usage, "MPIEXEC_TIMEOUT is '{}', but must be whole seconds", text};
  }
  return seconds > 0 ? std::optional{std::chrono::seconds{*seconds}} : std::nullopt;
}

int mpiexec(const Words& words) {
  MpiexecRequest request = read_mpiexec_flags(words);
  refuse_other_hosts(request);
  for (const std::string& flag : request.ignored) impl::log_line("ignoring {}", flag);
  for (const auto& [name, value] : request.environment) ::setenv(name.c_str(), value.c_str(), 1);
  impl::job_policy();  // a bad setting is reported here once, rather than by every rank
  request.job.time_limit = wanted_time_limit();
  count_and_bind(request);
  if (request.shows_bindings) report_bindings(request.job.bindings);
  redirect_mpi_to_weft();
  return launch(request.job);
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] { return weft::cli::mpiexec({words + 1, words + count}); });
}
