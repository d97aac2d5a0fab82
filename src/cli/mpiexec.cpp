// `mpiexec`: `weft run` for job scripts that were written for the mpiexec of MPICH or of Open MPI.
// CLI11 cannot read their flags: long ones have one dash, some take two values, and a colon starts
// another program.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <span>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/launch/launch.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

struct MpiexecRequest {
  /// An app for which no count was given has 0 ranks. There are no bindings yet.
  JobSpec job;
  std::vector<std::pair<std::string, std::string>> environment;
  Words hosts;
  /// For each app, the slots of the hosts that were named with it.
  std::vector<int> slots;
  std::optional<int> ranks_per_host;
  bool binds = true;
  bool shows_bindings = false;
  /// Flags that tune another MPI, as they were given.
  Words ignored;
};

template <class... Args>
[[noreturn]] void refuse_flags(fmt::format_string<Args...> format, Args... args) {
  throw Failure{Failure::bad_usage, "{}; see mpiexec --help",
                fmt::format(format, std::move(args)...)};
}

/// A flag and its values.
using Given = std::span<const std::string>;

int count_in(Given given) {
  const int count = impl::parse_integer<int>(given[1]).value_or(0);
  if (count < 1 || count > most_launched_ranks) {
    refuse_flags("{} is '{}', but must be a whole number from 1 to {}", given[0], given[1],
                 most_launched_ranks);
  }
  return count;
}

std::pair<std::string, std::string> assignment(Given given, std::string name, std::string value) {
  if (name.empty() || name.find('=') != std::string::npos) {
    refuse_flags("{} has '{}', which is no name of a variable", given[0], name);
  }
  return {std::move(name), std::move(value)};
}

void export_variable(MpiexecRequest& request, Given given) {
  const std::size_t equals = given[1].find('=');
  if (equals == std::string::npos) return;  // ranks inherit it anyway
  request.environment.push_back(
      assignment(given, given[1].substr(0, equals), given[1].substr(equals + 1)));
}

void set_folder(MpiexecRequest& request, Given given) {
  if (!std::filesystem::is_directory(given[1])) {
    refuse_flags("{} is '{}', which is no folder", given[0], given[1]);
  }
  request.job.apps.back().folder = std::filesystem::absolute(given[1]);
}

void set_binding(MpiexecRequest& request, Given given) {
  constexpr std::array kinds{"none",    "core", "hwthread", "l1cache", "l2cache",
                             "l3cache", "numa", "socket",   "package"};
  const std::string kind = given[1].substr(0, given[1].find(':'));
  if (std::ranges::count(kinds, kind) == 0) {
    refuse_flags("{} is '{}', but must be none, core or another part of the machine", given[0],
                 given[1]);
  }
  request.binds = kind != "none";
}

/// A host has one slot, unless it is followed by a count, as `host:4` or `host slots=4`.
int slots_in(std::string_view entry, std::span<const std::string_view> options) {
  for (std::string_view option : options) {
    if (option.starts_with("slots=")) option.remove_prefix(option.find('=') + 1);
    if (option.find('=') != std::string_view::npos) continue;
    if (option == "*" || option == "auto") return static_cast<int>(available_cores().size());
    const int slots = impl::parse_integer<int>(option).value_or(0);
    if (slots < 1) refuse_flags("the slots in '{}' must be a whole number from 1", entry);
    return slots;
  }
  return 1;
}

void add_host(MpiexecRequest& request, std::string_view entry) {
  const auto words = impl::split(entry.substr(0, entry.find('#')), ": \t\r");
  if (words.empty()) return;
  request.hosts.emplace_back(words.front());
  // Too many are an error only if they give the number of ranks.
  int& slots = request.slots.back();
  slots += std::min(slots_in(entry, std::span{words}.subspan(1)), most_launched_ranks + 1 - slots);
}

void add_hosts(MpiexecRequest& request, Given given) {
  for (const std::string_view entry : impl::split(given[1], ",")) add_host(request, entry);
}

void add_host_file(MpiexecRequest& request, Given given) {
  std::ifstream file{given[1]};
  if (!file) impl::fail_system("cannot read the hosts in {}", given[1]);
  for (std::string line; std::getline(file, line);) add_host(request, line);
}

void ignore_flag(MpiexecRequest& request, Given given) {
  request.ignored.push_back(given[0] + ' ' + given[1]);
}

[[noreturn]] void print_mpiexec_help(MpiexecRequest& request, Given given);

struct Flag {
  /// Each may be given with one dash or two.
  std::string_view names;
  std::string_view values;
  std::string_view help;
  void (*apply)(MpiexecRequest& request, Given given);
};

using Request = MpiexecRequest&;

constexpr auto mpiexec_flags = std::to_array<Flag>({
    {"n np c", "N", "How many ranks run this program; by default one for each core",
     [](Request request, Given given) { request.job.apps.back().ranks = count_in(given); }},
    {"ppn npernode N", "N", "The same, since there is one host",
     [](Request request, Given given) { request.ranks_per_host = count_in(given); }},
    {"env", "NAME VALUE", "Set a variable for this program",
     [](Request request, Given given) {
       request.job.apps.back().environment.push_back(assignment(given, given[1], given[2]));
     }},
    {"genv", "NAME VALUE", "Set a variable for all programs",
     [](Request request, Given given) {
       request.environment.push_back(assignment(given, given[1], given[2]));
     }},
    {"x", "NAME[=VALUE]", "The same; ranks inherit all variables in any case", export_variable},
    {"wdir wd", "FOLDER", "Where this program runs", set_folder},
    {"bind-to", "WHAT", "With none, ranks may use any core; else each gets its share", set_binding},
    {"report-bindings", "", "Print each rank's CPUs before it starts",
     [](Request request, Given) { request.shows_bindings = true; }},
    {"l prepend-rank tag-output", "", "Start each line of output with its rank",
     [](Request request, Given) { request.job.label = true; }},
    {"host hosts H", "LIST", "Must name only this host; without -n, its slots give the ranks",
     add_hosts},
    {"f hostfile machinefile", "FILE", "The same, with a host on each line", add_host_file},
    {"oversubscribe allow-run-as-root genvall envall", "", "Accepted: Weft behaves so anyway",
     [](Request, Given) {}},
    {"map-by rank-by", "WHAT", "Ignored, with a warning", ignore_flag},
    {"mca", "NAME VALUE", "Ignored, with a warning", ignore_flag},
    {"version V", "", "Print Weft's version",
     [](Request, Given) {
       fmt::print("mpiexec of Weft {}\n", impl::version);
       std::exit(0);
     }},
    {"help h", "", "Print this", print_mpiexec_help},
});

void print_mpiexec_help(MpiexecRequest& /*request*/, Given /*given*/) {
  fmt::print(
      "Start ranks on this machine, on Weft, with the flags of other MPI libraries.\n"
      "Usage: mpiexec [FLAGS] PROGRAM [ARGUMENT...] [: [FLAGS] PROGRAM [ARGUMENT...]]...\n\n");
  for (const Flag& flag : mpiexec_flags) {
    fmt::print("  -{} {}\n      {}\n", fmt::join(impl::split(flag.names, " "), ", -"), flag.values,
               flag.help);
  }
  fmt::print("\nExample:\n  mpiexec -n 1 ./leader : -n 3 -env LEVEL 2 ./worker\n");
  std::exit(0);
}

const Flag& flag_named(const std::string& word) {
  const std::string_view name = std::string_view{word}.substr(word.starts_with("--") ? 2 : 1);
  for (const Flag& flag : mpiexec_flags) {
    if (std::ranges::count(impl::split(flag.names, " "), name) != 0) return flag;
  }
  refuse_flags("{} is not a flag of Weft's mpiexec", word);
}

/// Applies the flag that `words` start with, and says how many words it has.
std::size_t take_flag(MpiexecRequest& request, Given words) {
  const std::size_t equals = words[0].find('=');
  Words given{words[0].substr(0, equals)};
  if (equals != std::string::npos) given.push_back(words[0].substr(equals + 1));
  const Flag& flag = flag_named(given[0]);
  const std::size_t wanted = 1 + impl::split(flag.values, " ").size();
  std::size_t taken = 1;
  // Hydra also takes NAME=VALUE as one word.
  if (given.size() == 1 && flag.names.ends_with("env") && words.size() > 1) {
    if (const std::size_t at = words[1].find('='); at != std::string::npos) {
      given.insert(given.end(), {words[1].substr(0, at), words[1].substr(at + 1)});
      ++taken;
    }
  }
  while (given.size() < wanted && taken < words.size()) given.push_back(words[taken++]);
  if (given.size() != wanted) {
    refuse_flags("{} takes {}", given[0], flag.values.empty() ? "no value" : flag.values);
  }
  flag.apply(request, given);
  return taken;
}

/// Throws `Failure` for bad flags, and exits after `--help` and `--version`.
MpiexecRequest read_mpiexec_flags(const Words& words) {
  MpiexecRequest request;
  for (Given rest{words};; rest = rest.subspan(1)) {
    request.job.apps.emplace_back();
    request.slots.push_back(0);
    while (!rest.empty() && rest[0].starts_with('-') && rest[0] != "--") {
      rest = rest.subspan(take_flag(request, rest));
    }
    if (!rest.empty() && rest[0] == "--") rest = rest.subspan(1);
    const auto colon = std::ranges::find(rest, ":");
    if (colon == rest.begin()) refuse_flags("name a program to run");
    request.job.apps.back().program.assign(rest.begin(), colon);
    rest = {colon, rest.end()};
    if (rest.empty()) return request;
  }
}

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
