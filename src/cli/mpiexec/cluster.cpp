#include "cli/mpiexec/cluster.hpp"

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/rank_variables.hpp"
#include "process/launcher.hpp"

namespace weft::cli {
namespace {

using Owner = ForeignFlag::Owner;

int number_in_variable(const char* name) {
  return impl::parse_integer<int>(variable(name)).value_or(0);
}

// The shell of salloc and a batch script are no steps with tasks.
bool is_outside_steps_of_allocation() {
  return number_in_variable("SLURM_JOB_NUM_NODES") > 0 && variable("SLURM_STEP_NUM_TASKS").empty();
}

/// The first of these programs on `PATH`, or an empty path. A link to this very program is skipped.
std::string find_program(std::initializer_list<std::string_view> names) {
  for (const std::string_view folder : impl::split(variable("PATH"), ":")) {
    for (const std::string_view name : names) {
      const std::filesystem::path path = std::filesystem::path{folder} / name;
      if (::access(path.c_str(), X_OK) == 0 && canonical(path).filename() != "weft-mpiexec") {
        return path;
      }
    }
  }
  return {};
}

/// Gives every app its hosts, with the slots that the flags ask for, and its number of ranks. Both
/// stay open where the allocation decides them. Hosts that only the first app names serve all.
HostList settle_hosts(MpiexecRequest& request) {
  std::vector<App>& apps = request.job.apps;
  const bool are_shared =
      std::all_of(request.hosts.begin() + 1, request.hosts.end(), std::mem_fn(&HostList::empty));
  HostList layout;
  for (std::size_t number = 0; number < apps.size(); ++number) {
    HostList hosts = request.hosts[number].empty() ? request.hosts[0] : request.hosts[number];
    if (request.ranks_per_host) hosts = hosts.with_slots(*request.ranks_per_host);
    int& ranks = apps[number].ranks;
    if (ranks == 0) ranks = apps.size() > 1 && are_shared ? 1 : hosts.slots();
    if (ranks > most_cluster_ranks)
      refuse_flags("the hosts have over {} slots", most_cluster_ranks);
    if (request.is_cyclic) hosts = hosts.with_slots(1);
    if (are_shared) {
      layout = hosts;
    } else if (hosts.empty()) {
      refuse_flags("name the hosts of the first program too");
    } else {
      request.hosts[number] = hosts.filled_with(ranks);
      for (const HostSlots& host : request.hosts[number].hosts()) layout.add(host);
    }
  }
  if (are_shared) request.hosts.clear();
  return layout;
}

int count_ranks(const JobSpec& job) {
  std::int64_t ranks = 0;
  for (const App& app : job.apps) ranks += app.ranks;
  if (ranks > most_cluster_ranks) {
    refuse_flags("the programs have more than {} ranks in all", most_cluster_ranks);
  }
  return static_cast<int>(ranks);
}

std::string spell(const HostList& list) {
  Words entries;
  for (const auto& [name, slots] : list.hosts())
    entries.push_back(fmt::format("{}:{}", name, slots));
  return fmt::format("{}", fmt::join(entries, ","));
}

/// What each of the app's ranks runs. The launchers differ in all of this, so none is asked for it.
Words rank_command(const App& app, const Streams& streams) {
  Words words;
  if (streams.is_merged) words = {"sh", "-c", R"(exec "$@" 2>&1)", "sh"};
  if (!app.folder.empty() || !app.environment.empty()) words.emplace_back("env");
  if (!app.folder.empty()) append(words, {"-C", app.folder, "PWD=" + app.folder});
  for (const auto& [name, value] : app.environment)
    words.push_back(fmt::format("{}={}", name, value));
  append(words, {impl::installation_prefix() + "/bin/weft", "exec", "--"});
  append(words, app.program);
  return words;
}

void add_foreign_flags(Words& command, const MpiexecRequest& request, Owner launcher) {
  warn_of_ignored_flags(request, launcher);
  for (const auto& [owner, words] : request.foreign_flags) {
    if (owner == launcher) append(command, words);
  }
}

/// Notes a request that this launcher has no flag for.
void ignore_if(bool is_asked, MpiexecRequest& request, std::string flag) {
  if (is_asked) request.foreign_flags.push_back({Owner::nobody, {std::move(flag)}});
}

std::string spell_cpus_by_rank(const MpiexecRequest& request) {
  Words sets;
  for (const Cpus& cpus : request.cpus_by_rank)
    sets.push_back(fmt::format("{}", fmt::join(cpus, "+")));
  return fmt::format("{}", fmt::join(sets, ","));
}

// Hydra.

std::string hydra_binding(const MpiexecRequest& request) {
  if (request.bind_to == "user") return "user:" + spell_cpus_by_rank(request);
  if (!request.cores_per_rank) return request.bind_to == "package" ? "socket" : request.bind_to;
  return fmt::format("{}:{}", request.uses_threads ? "hwthread" : "core", *request.cores_per_rank);
}

Words hydra_command(std::string program, MpiexecRequest& request, const HostList& layout) {
  const JobSpec& job = request.job;
  Words command{std::move(program), "-hosts", spell(layout)};
  if (const std::string to = hydra_binding(request); !to.empty()) append(command, {"-bind-to", to});
  for (const auto& [flag, pattern] : {std::pair{"-prepend-pattern", job.streams.label},
                                      {"-outfile-pattern", job.streams.out_file},
                                      {"-errfile-pattern", job.streams.err_file}}) {
    if (!pattern.empty()) append(command, {flag, pattern});
  }
  if (job.keeps_going) command.emplace_back("-disable-auto-cleanup");
  if (job.shows_statuses) command.emplace_back("-print-all-exitcodes");
  ignore_if(job.streams.reader != 0, request, "--stdin");
  ignore_if(request.ranks_per_socket.has_value(), request, "--npersocket");
  ignore_if(request.shows_bindings, request, "--report-bindings");
  ignore_if(!request.cpus.empty(), request, "--cpu-set");
  add_foreign_flags(command, request, Owner::hydra);
  for (const App& app : job.apps) {
    if (&app != &job.apps.front()) command.emplace_back(":");
    append(command, {"-n", std::to_string(app.ranks)});
    append(command, rank_command(app, job.streams));
  }
  return command;
}

// PRRTE, and its forerunner in Open MPI 4.

bool is_inherited_by_ranks(std::string_view name) {
  static const std::set<std::string_view> of_this_shell{"", "HOSTNAME", "PWD", "SHLVL", "_"};
  static const std::set<std::string_view> of_launchers{"OMPI_", "PMIX_", "PRTE_", "SSH_"};
  return !of_this_shell.contains(name) &&
         !of_launchers.contains(name.substr(0, name.find('_') + 1)) &&
         std::ranges::all_of(
             name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

/// It passes on only the variables that are named.
Words exports_for_prrte() {
  Words words;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string name{setting.substr(0, setting.find('='))};
    if (is_inherited_by_ranks(name)) append(words, {"-x", name});
  }
  return words;
}

std::string prrte_mapping(const MpiexecRequest& request) {
  std::string mapping = request.is_cyclic ? "node" : "slot";
  if (request.ranks_per_socket) mapping = fmt::format("ppr:{}:socket", *request.ranks_per_socket);
  if (request.cores_per_rank) mapping += fmt::format(":PE={}", *request.cores_per_rank);
  return mapping + ":OVERSUBSCRIBE";
}

Words prrte_command(std::string program, MpiexecRequest& request, const HostList& layout) {
  const JobSpec& job = request.job;
  const Streams& streams = job.streams;
  Words command{std::move(program), "--allow-run-as-root"};
  const bool has_own_mapping = std::ranges::any_of(
      request.foreign_flags, [](const auto& flag) { return flag.words[0].ends_with("map-by"); });
  if (!has_own_mapping) append(command, {"--map-by", prrte_mapping(request)});
  if (!request.bind_to.empty() && request.bind_to != "user") {
    append(command,
           {"--bind-to", request.bind_to + (request.bind_to == "none" ? "" : ":overload-allowed")});
  }
  if (request.uses_threads) command.emplace_back("--use-hwthread-cpus");
  if (!request.cpus.empty()) append(command, {"--cpu-set", as_ranges(request.cpus)});
  if (request.shows_bindings) command.emplace_back("--report-bindings");
  if (!streams.label.empty()) command.emplace_back("--tag-output");
  if (streams.reader != 0) {
    append(command, {"--stdin", streams.reader ? std::to_string(*streams.reader) : "none"});
  }
  if (job.keeps_going) command.emplace_back("--enable-recovery");
  ignore_if(request.bind_to == "user", request, "--bind-to");
  ignore_if(!streams.out_file.empty() || !streams.err_file.empty(), request, "--outfile-pattern");
  add_foreign_flags(command, request, Owner::prrte);
  const Words exports = exports_for_prrte();
  for (std::size_t number = 0; number < job.apps.size(); ++number) {
    if (number != 0) command.emplace_back(":");
    const HostList& hosts = request.hosts.empty() ? layout : request.hosts[number];
    append(command, {"--host", spell(hosts), "-n", std::to_string(job.apps[number].ranks)});
    append(command, exports);
    append(command, rank_command(job.apps[number], streams));
  }
  return command;
}

// Slurm.

/// A file that only this process and the program that it becomes have. Returns its path.
std::string file_with(std::string_view text) {
  const int file = ::memfd_create("weft-mpiexec", 0);
  if (file < 0 || !impl::write_all(file, text)) impl::fail_system("cannot write a list for srun");
  return fmt::format("/dev/fd/{}", file);
}

std::string best_mpi_plugin(const std::string& srun, const HostList& layout, int ranks) {
  // In a step that leaves nodes out, the PMIx plugin of Slurm 22.05 can lose a fence's messages.
  if (!layout.empty() && std::ssize(layout.filled_with(ranks).with_slots(1).hosts()) <
                             number_in_variable("SLURM_JOB_NUM_NODES"))
    return "pmi2";
  const std::string query = as_command_line({srun, "--mpi=list"}) + " 2>&1 | grep -qw pmix";
  return std::system(query.c_str()) == 0 ? "pmix" : "pmi2";
}

Words slurm_placement(const MpiexecRequest& request, const HostList& layout, int ranks) {
  Words flags;
  if (ranks != 0) flags.push_back(fmt::format("--ntasks={}", ranks));
  if (!layout.empty()) {
    std::string lines;
    const HostList runs = layout.filled_with(ranks);
    for (const auto& [name, slots] : runs.hosts()) lines += fmt::format("{}*{}\n", name, slots);
    // These would hold the step to the whole allocation's shape.
    for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE"}) {
      ::unsetenv(name);
    }
    append(flags, {"--distribution=arbitrary", "--nodelist=" + file_with(lines), "--overcommit"});
    return flags;
  }
  if (const auto each = request.ranks_per_host) {
    const int nodes = number_in_variable("SLURM_JOB_NUM_NODES");
    if (ranks == 0) flags.push_back(fmt::format("--ntasks={}", std::int64_t{*each} * nodes));
    flags.push_back(fmt::format("--distribution=plane={}", request.is_cyclic ? 1 : *each));
  } else if (request.is_cyclic) {
    flags.emplace_back("--distribution=cyclic");
  }
  if (const auto each = request.ranks_per_socket) {
    flags.push_back(fmt::format("--ntasks-per-socket={}", *each));
  }
  return flags;
}

std::string slurm_binding(const MpiexecRequest& request) {
  if (request.bind_to != "user") {
    const std::map<std::string, std::string> names{{"none", "none"},
                                                   {"hwthread", "threads"},
                                                   {"numa", "ldoms"},
                                                   {"socket", "sockets"},
                                                   {"package", "sockets"}};
    return names.contains(request.bind_to) ? names.at(request.bind_to) : "cores";
  }
  Words masks;
  for (const Cpus& cpus : request.cpus_by_rank) {
    std::vector<int> digits(cpus.back() / 4 + 1);
    for (const int cpu : cpus) digits.rbegin()[cpu / 4] |= 1 << cpu % 4;
    masks.push_back(fmt::format("0x{:x}", fmt::join(digits, "")));
  }
  return fmt::format("mask_cpu:{}", fmt::join(masks, ","));
}

std::string slurm_file(const std::string& pattern) {
  return expand_pattern(pattern, {.rank = "%t", .host = "%N", .percent = "%%"});
}

/// A shell picks each task's program. srun's own `--multi-prog` cannot take every word.
Words slurm_programs(const JobSpec& job) {
  if (job.apps.size() == 1) return rank_command(job.apps[0], job.streams);
  std::string script;
  int end = 0;
  for (std::size_t number = 0; number < job.apps.size(); ++number) {
    end += job.apps[number].ranks;
    script += fmt::format("[ $SLURM_PROCID -ge {} ] || {}={} exec {}\n", end,
                          impl::program_number_variable, number,
                          as_command_line(rank_command(job.apps[number], job.streams)));
  }
  return {"sh", "-c", script};
}

Words slurm_command(const std::string& srun, MpiexecRequest& request, const HostList& layout) {
  const JobSpec& job = request.job;
  const Streams& streams = job.streams;
  Words command;
  // Slurm's own limits are in minutes.
  if (job.time_limit)
    command = {"timeout", "--foreground", "--preserve-status",
               std::to_string(job.time_limit->count())};
  // The PMIx plugin ends a step that loses a task.
  const std::string plugin =
      job.keeps_going ? "pmi2" : best_mpi_plugin(srun, layout, count_ranks(job));
  append(command, {srun, "--mpi=" + plugin,
                   job.keeps_going ? "--kill-on-bad-exit=0" : "--kill-on-bad-exit"});
  append(command, slurm_placement(request, layout, count_ranks(job)));
  if (!request.bind_to.empty()) command.push_back("--cpu-bind=" + slurm_binding(request));
  if (const auto cores = request.cores_per_rank) {
    command.push_back(fmt::format("--cpus-per-task={}", *cores));
  }
  if (!streams.label.empty()) command.emplace_back("--label");
  if (!streams.out_file.empty()) command.push_back("--output=" + slurm_file(streams.out_file));
  if (!streams.err_file.empty()) command.push_back("--error=" + slurm_file(streams.err_file));
  command.push_back("--input=" + (streams.reader ? std::to_string(*streams.reader) : "none"));
  ignore_if(!request.cpus.empty(), request, "--cpu-set");
  ignore_if(request.shows_bindings, request, "--report-bindings");
  warn_of_ignored_flags(request, Owner::nobody);
  append(command, slurm_programs(job));
  return command;
}

}  // namespace

bool spans_hosts(const MpiexecRequest& request) {
  if (std::ranges::any_of(request.hosts, &HostList::has_other_host)) return true;
  return std::ranges::all_of(request.hosts, &HostList::empty) &&
         number_in_variable("SLURM_JOB_NUM_NODES") > 1 && is_outside_steps_of_allocation();
}

Words cluster_command(MpiexecRequest request) {
  const HostList layout = settle_hosts(request);
  if (!layout.empty()) export_master(layout.hosts().front().name);
  count_ranks(request.job);
  request.job.keeps_going |= impl::settings().keep_going;
  if (request.job.keeps_going) ::setenv("WEFT_KEEP_GOING", "1", 1);
  if (is_outside_steps_of_allocation()) {
    const std::string srun = find_program({"srun"});
    if (!srun.empty()) return slurm_command(srun, request, layout);
    throw Failure{127,
                  "this is a Slurm allocation, but srun is not in PATH; Debian has it in the "
                  "package slurm-client"};
  }
  // Hydra and PRRTE both read this variable.
  if (const auto limit = request.job.time_limit) {
    ::setenv("MPIEXEC_TIMEOUT", std::to_string(limit->count()).c_str(), 1);
  }
  const std::string hydra = find_program({"mpiexec.hydra"});
  const std::string prrte = find_program({"prterun", "mpirun.openmpi", "orterun"});
  const bool has_flags_of_prrte =
      std::ranges::count(request.foreign_flags, Owner::prrte, &ForeignFlag::owner) != 0;
  if (!prrte.empty() && (hydra.empty() || has_flags_of_prrte)) {
    return prrte_command(prrte, request, layout);
  }
  if (!hydra.empty()) return hydra_command(hydra, request, layout);
  throw Failure{127,
                "ranks on other hosts need mpiexec.hydra or prterun in PATH; Debian has a launcher "
                "in each of the packages mpich and openmpi-bin"};
}

}  // namespace weft::cli
