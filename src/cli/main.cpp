// The `weft` command: picks the subcommand.
#include <array>
#include <string_view>

#include "base/version.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"

namespace weft::cli {
namespace {

struct Subcommand {
  Usage usage;
  int (*main)(Options&);
};

constexpr auto subcommands = std::to_array<Subcommand>({
    {{"run", "Start a program's ranks on this machine, on Weft.",
      "weft run -n 4 ./solver input.dat"},
     run},
    {{"exec", "Be one rank, on Weft, of a job that another launcher starts.",
      "srun --mpi=pmi2 weft exec ./solver input.dat"},
     exec},
    {{"info", "Show this installation, its cores, network devices and settings.",
      "weft info --settings"},
     info},
    {{"status", "Show what each rank of your running jobs is doing, and who waits for whom.",
      "weft status --calls"},
     status},
    {bench_usage, bench},
    {{"plan", "Show the steps that a collective call would run, and why those.",
      "weft plan allreduce --ranks 6 --bytes 1M"},
     plan},
    {{"simulate", "Predict each algorithm's time for a call on a machine of any shape.",
      "weft simulate allreduce --ranks 100000 --ranks-per-node 64 --bytes 8"},
     simulate},
    {{"tune", "Time the algorithms on this machine, and write a file for WEFT_TUNING.",
      "weft tune -n 4 --output tuning.toml"},
     tune},
    {{"verify", "Prove every collective algorithm right, by running its plans on symbols.",
      "weft verify --ranks 1-32"},
     verify},
});

void print_help() {
  fmt::print("Weft runs parallel jobs, among them programs built for MPICH or Open MPI.\n");
  fmt::print("Usage: weft SUBCOMMAND [OPTIONS] | --help | --version\n\n");
  for (const auto& [usage, main] : subcommands) {
    fmt::print("  {:8} {}\n  {:8} $ {}\n\n", usage.name, usage.summary, "", usage.example);
  }
  fmt::print("weft SUBCOMMAND --help lists its options.\n");
}

int dispatch(const Words& words) {
  if (words.empty()) throw Failure{Failure::bad_usage, "name a subcommand; see weft --help"};
  const std::string_view name = words.front();
  if (name == "--help" || name == "-h") {
    print_help();
    return 0;
  }
  if (name == "--version") {
    fmt::print("Weft {}\n", impl::version);
    return 0;
  }
  if (name == "spawn") return spawn({words.begin() + 1, words.end()});
  for (const auto& [usage, main] : subcommands) {
    if (usage.name != name) continue;
    Options options{usage, {words.begin() + 1, words.end()}};
    return main(options);
  }
  throw Failure{Failure::bad_usage, "'{}' is not a subcommand; see weft --help", name};
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] { return weft::cli::dispatch({words + 1, words + count}); });
}
