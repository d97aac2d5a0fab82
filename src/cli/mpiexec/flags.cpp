// The flags of MPICH's mpiexec and of Open MPI's. CLI11 cannot read them: long ones have one dash,
// some take two values, and a colon starts another program.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/mpiexec/values.hpp"

namespace weft::cli {
namespace {

using Request = MpiexecRequest&;
using Owner = ForeignFlag::Owner;

std::pair<std::string, std::string> assignment(Given given, std::string name, std::string value) {
  if (name.empty() || name.find('=') != std::string::npos) {
    refuse_flags("{} has '{}', which is no name of a variable", given[0], name);
  }
  return {std::move(name), std::move(value)};
}

void export_variable(Request request, Given given) {
  const std::size_t equals = given[1].find('=');
  if (equals == std::string::npos) return;  // ranks inherit it anyway
  request.environment.push_back(
      assignment(given, given[1].substr(0, equals), given[1].substr(equals + 1)));
}

void set_folder(Request request, Given given) {
  request.job.apps.back().folder = std::filesystem::absolute(given[1]);
}

void extend_path(Request request, Given given) {
  const char* const path = std::getenv("PATH");
  request.job.apps.back().environment.emplace_back(
      "PATH", given[1] + ':' + (path != nullptr ? path : "/usr/bin:/bin"));
}

template <Owner owner>
void leave_to(Request request, Given given) {
  request.foreign_flags.push_back({owner, {given.begin(), given.end()}});
}

void accept_flag(Request /*request*/, Given /*given*/) {}

[[noreturn]] void print_mpiexec_help(Request request, Given given);

struct Flag {
  /// Each may be given with one dash or two.
  std::string_view names;
  std::string_view values;
  std::string_view help;
  void (*apply)(Request request, Given given);
};

constexpr auto mpiexec_flags = std::to_array<Flag>({
    {"n np c", "N", "How many ranks run this program; by default one for each slot or core",
     [](Request request, Given given) { request.job.apps.back().ranks = count_in(given); }},
    {"ppn npernode N perhost", "N", "How many ranks each host takes",
     [](Request request, Given given) { request.ranks_per_host = count_in(given); }},
    {"pernode", "", "One rank on each host",
     [](Request request, Given) { request.ranks_per_host = 1; }},
    {"npersocket", "N", "How many ranks each socket takes",
     [](Request request, Given given) { request.ranks_per_socket = count_in(given); }},
    {"host hosts H", "LIST", "Where ranks run, as in a:4,b:4; a bare name has one slot",
     [](Request request, Given given) { request.hosts.back().add_list(given[1]); }},
    {"f hostfile machinefile default-hostfile", "FILE", "The same, with a host on each line",
     [](Request request, Given given) { request.hosts.back().add_file(given[1]); }},
    {"map-by", "WHAT", "Takes node, slot, core, hwthread, ppr:N:node, ppr:N:socket and PE=N",
     set_mapping},
    {"bynode rr", "", "Deal the ranks out to the hosts in turn",
     [](Request request, Given) { request.is_cyclic = true; }},
    {"usize", "N", "The value of MPI_UNIVERSE_SIZE",
     [](Request request, Given given) {
       request.environment.emplace_back(impl::universe_size_variable, given[1]);
     }},

    {"bind-to binding", "WHAT", "none, core, core:N, user:0+1,2+3, or another part of the machine",
     set_binding},
    {"cpus-per-proc cpus-per-rank", "N", "Give each rank this many cores",
     [](Request request, Given given) { request.cores_per_rank = count_in(given); }},
    {"cpu-set cpu-list", "LIST", "Use only these CPUs, as in 0-3,8",
     [](Request request, Given given) { request.cpus = cpus_in(given, given[1]); }},
    {"use-hwthread-cpus", "", "Count each hardware thread as a core",
     [](Request request, Given) { request.uses_threads = true; }},
    {"report-bindings display-map print-rank-map", "", "Print each rank's CPUs before it starts",
     [](Request request, Given) { request.shows_bindings = true; }},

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
    {"gwdir", "FOLDER", "Where the programs without -wdir run",
     [](Request request, Given given) { request.folder = std::filesystem::absolute(given[1]); }},
    {"path", "FOLDERS", "Where to look for this program first", extend_path},

    {"l prepend-rank tag-output", "", "Start each line of output with its rank",
     [](Request request, Given) { request.job.streams.label = Streams::usual_label; }},
    {"prepend-pattern", "PATTERN", "Start each line with this; %r is the rank, %h the host",
     [](Request request, Given given) { request.job.streams.label = given[1]; }},
    {"outfile-pattern outfile", "PATTERN", "Write the ranks' stdout to such files",
     [](Request request, Given given) { request.job.streams.out_file = given[1]; }},
    {"errfile-pattern errfile", "PATTERN", "The same for stderr",
     [](Request request, Given given) { request.job.streams.err_file = given[1]; }},
    {"output-filename", "FOLDER", "Write both to FOLDER/1/rank.N/",
     [](Request request, Given given) { send_output_to_folder(request.job.streams, given[1]); }},
    {"merge-stderr-to-stdout", "", "Send the ranks' stderr where their stdout goes",
     [](Request request, Given) { request.job.streams.is_merged = true; }},
    {"output", "LIST", "Takes tag, merge, dir=FOLDER and file=NAME", set_output},
    {"stdin s", "RANK", "Which rank reads stdin, or none; by default 0", set_input},
    {"print-all-exitcodes", "", "Print each rank's exit status at the end",
     [](Request request, Given) { request.job.shows_statuses = true; }},
    {"q quiet", "", "Do not warn of ignored flags",
     [](Request request, Given) { request.is_quiet = true; }},

    {"timeout", "SECONDS", "End the job after so long, as MPIEXEC_TIMEOUT does",
     [](Request request, Given given) {
       request.job.time_limit = std::chrono::seconds{count_in(given)};
     }},
    {"disable-auto-cleanup enable-recovery", "", "Let the other ranks go on when one is lost",
     [](Request request, Given) { request.job.keeps_going = true; }},
    {"with-ft", "KIND", "The same, unless the kind is no",
     [](Request request, Given given) { request.job.keeps_going = given[1] != "no"; }},

    {"oversubscribe allow-run-as-root genvall envall byslot bycore", "",
     "Accepted: Weft behaves so anyway", accept_flag},
    {"genvlist envlist", "NAMES", "Accepted: ranks inherit all variables", accept_flag},
    {"launcher launcher-exec bootstrap bootstrap-exec iface localhost rmk demux membind topolib "
     "nameserver",
     "VALUE", "Passed on to Hydra, if that starts the job; else ignored", leave_to<Owner::hydra>},
    {"genvnone envnone enable-x disable-x disable-hostname-propagation", "", "The same",
     leave_to<Owner::hydra>},
    {"mca gmca prtemca pmixmca omca", "NAME VALUE",
     "Passed on to PRRTE, if that starts the job; else ignored", leave_to<Owner::prrte>},
    {"rank-by rankfile rf prefix launch-agent report-pid display runtime-options tune am", "VALUE",
     "The same", leave_to<Owner::prrte>},
    {"nolocal nooversubscribe timestamp-output display-allocation noprefix xml", "", "The same",
     leave_to<Owner::prrte>},
    {"v verbose d debug ordered-output get-stack-traces report-state-on-timeout", "", "Ignored",
     leave_to<Owner::nobody>},

    {"version V info", "", "Print Weft's version",
     [](Request, Given) {
       fmt::print("mpiexec of Weft {}\n", impl::version);
       std::exit(0);
     }},
    {"help h", "", "Print this", print_mpiexec_help},
});

void print_mpiexec_help(Request /*request*/, Given /*given*/) {
  fmt::print(
      "Start ranks on Weft, with the flags of other MPI libraries. On other hosts, srun, Hydra or\n"
      "PRRTE starts them.\n"
      "Usage: mpiexec [FLAGS] PROGRAM [ARGUMENT...] [: [FLAGS] PROGRAM [ARGUMENT...]]...\n"
      "       mpiexec [FLAGS] -configfile FILE, or --app FILE, with a program on each line\n\n");
  for (const Flag& flag : mpiexec_flags) {
    fmt::print("  -{} {}\n      {}\n", fmt::join(impl::split(flag.names, " "), ", -"), flag.values,
               flag.help);
  }
  fmt::print("\nExample:\n  mpiexec -n 1 ./leader : -n 3 -env LEVEL 2 ./worker\n");
  std::exit(0);
}

std::string_view name_in(std::string_view word) {
  return word.substr(word.starts_with("--") ? 2 : 1);
}

const Flag& flag_named(const std::string& word) {
  for (const Flag& flag : mpiexec_flags) {
    if (std::ranges::count(impl::split(flag.names, " "), name_in(word)) != 0) return flag;
  }
  refuse_flags("{} is not a flag of Weft's mpiexec", word);
}

/// Applies the flag that `words` start with, and says how many words it has.
std::size_t take_flag(Request request, Given words) {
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

/// A line holds flags and a program, and one with only flags goes with the next.
Words read_config_file(const std::string& path) {
  std::ifstream file{path};
  if (!file) impl::fail_system("cannot read the programs in {}", path);
  Words words;
  for (std::string line; std::getline(file, line);) {
    std::istringstream stream{line};
    for (std::string word; stream >> std::quoted(word, '"', '\0') && !word.starts_with('#');) {
      words.push_back(word);
    }
    words.emplace_back(":");
  }
  return words;
}

bool names_config_file(Given words) {
  return words.size() == 2 && (name_in(words[0]) == "configfile" || name_in(words[0]) == "app");
}

void begin_app(Request request) {
  request.job.apps.emplace_back();
  request.hosts.emplace_back();
}

/// Takes flags up to the program.
Given take_flags(Request request, Given words) {
  while (!words.empty() && words[0].starts_with('-') && !names_config_file(words)) {
    if (words[0] == "--") return words.subspan(1);
    words = words.subspan(take_flag(request, words));
  }
  return words;
}

/// Takes the program's words, and returns those from the next colon on.
Given take_program(Request request, Given words) {
  const auto colon = std::ranges::find(words, ":");
  request.job.apps.back().program.assign(words.begin(), colon);
  return {colon, words.end()};
}

void take_config_file(Request request, const std::string& path) {
  const Words words = read_config_file(path);
  for (Given rest{words}; !rest.empty(); rest = rest.subspan(1)) {
    rest = take_program(request, take_flags(request, rest));
    if (rest.empty()) refuse_flags("the last flag in {} lacks its value", path);
    if (!request.job.apps.back().program.empty()) begin_app(request);
  }
  if (request.job.apps.size() == 1) refuse_flags("{} names no program", path);
  request.job.apps.pop_back();
  request.hosts.pop_back();
}

}  // namespace

MpiexecRequest read_mpiexec_flags(const Words& words) {
  MpiexecRequest request;
  for (Given rest{words};; rest = rest.subspan(1)) {
    begin_app(request);
    rest = take_flags(request, rest);
    if (!rest.empty() && rest[0].starts_with('-') && names_config_file(rest)) {
      take_config_file(request, rest[1]);
      return request;
    }
    rest = take_program(request, rest);
    if (request.job.apps.back().program.empty()) refuse_flags("name a program to run");
    if (rest.empty()) return request;
  }
}

void warn_of_ignored_flags(const MpiexecRequest& request, ForeignFlag::Owner launcher) {
  Words ignored;
  for (const auto& [owner, words] : request.foreign_flags) {
    if (owner == Owner::nobody || owner != launcher) ignored.push_back(as_command_line(words));
  }
  if (!ignored.empty() && !request.is_quiet)
    impl::log_line("ignoring {}", fmt::join(ignored, ", "));
}

}  // namespace weft::cli
