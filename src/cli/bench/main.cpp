// The program behind `weft bench`: its flags, and the choice between starting ranks and being one.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <weft/job.hpp>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/setting_reader.hpp"
#include "base/text.hpp"
#include "cli/bench/measure.hpp"
#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "cli/launch/launch.hpp"
#include "cli/progress.hpp"
#include "plan/select/job_policy.hpp"
#include "process/place.hpp"

namespace weft::cli {
namespace {

constexpr int most_iterations = 1'000'000;
constexpr std::size_t largest_size = std::size_t{64} << 30;

struct BenchFlags {
  std::optional<int> ranks;
  std::string collectives = "allreduce";
  std::string sizes = "8-4M";
  std::string type = "double";
  std::string root = "0";
  std::string meanwhile = "compute";
  std::string device;
  std::string executor;
  std::optional<int> iterations;
  bool persistent = false;
  bool json = false;

  [[nodiscard]] bool names_network() const { return !device.empty() && device != "shm"; }
};

BenchFlags read_bench_flags(Options& options) {
  Words types;
  for (const NumberType& type : number_types) types.emplace_back(type.name);
  BenchFlags flags;
  options.text("collectives", flags.collectives, "LIST", "Names with commas between, or all");
  options.count("-n,--ranks", flags.ranks, most_launched_ranks,
                "How many ranks to start, where no launcher has (default 2)");
  options.text("--sizes", flags.sizes, "LIST", "Bytes in a block, as in 100,1K-1M. Ranges double");
  options.choice("--type", flags.type, types, "The elements, which reductions add");
  options.text("--root", flags.root, "RANK", "For the collectives that have one");
  options.choice("--meanwhile", flags.meanwhile, {"compute", "sleep", "nothing"},
                 "What the caller does while a collective runs. With nothing, overlap is left out");
  options.text("--device", flags.device, "NAME",
               "shm, or the network devices that all traffic is to take, as weft info names them");
  options.text("--executor", flags.executor, "NAME", "Who runs collectives, as WEFT_EXECUTOR");
  options.count("--iterations", flags.iterations, most_iterations,
                "How many calls each figure is the median of (default: about 0.1 s of them)");
  options.flag("--persistent", flags.persistent, "Start a persistent request, not a new one");
  options.flag("--json", flags.json, "Print JSON instead of a table");
  options.parse();
  return flags;
}

std::vector<impl::Collective> collectives_named(std::string_view list) {
  if (list == "all") return impl::all_collectives();
  std::vector<impl::Collective> collectives;
  for (const std::string_view name : impl::split(list, ",")) {
    collectives.push_back(impl::parse_collective(name));
  }
  if (collectives.empty()) throw Failure{Failure::bad_usage, "name a collective, or all"};
  return collectives;
}

std::vector<std::size_t> sizes_named(std::string_view list, const NumberType& type) {
  const Failure malformed{Failure::bad_usage,
                          "--sizes is '{}', but must be sizes or rising ranges from 1 to 64G, as "
                          "in 100,1K-1M",
                          list};
  std::vector<std::size_t> sizes;
  for (const std::string_view range : impl::split(list, ",")) {
    const auto [from, to] = impl::split_range(range);
    const auto least = impl::parse_size(from);
    const auto most = impl::parse_size(to);
    if (!least || !most || *least == 0 || *least > *most || *most > largest_size) {
      throw Failure{malformed};
    }
    if (*least % type.size != 0) {
      throw Failure{Failure::bad_usage,
                    "--sizes has {}, which is no multiple of the {} bytes of {}", *least, type.size,
                    type.name};
    }
    for (std::size_t size = *least; size <= *most; size *= 2) sizes.push_back(size);
  }
  if (sizes.empty()) throw Failure{malformed};
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

Experiment experiment_of(const BenchFlags& flags) {
  const NumberType& type = *std::ranges::find(number_types, flags.type, &NumberType::name);
  const int root = impl::parse_integer<int>(flags.root).value_or(-1);
  if (root < 0) throw Failure{Failure::bad_usage, "--root is '{}', but must be a rank", flags.root};
  return {.collectives = collectives_named(flags.collectives),
          .sizes = sizes_named(flags.sizes, type),
          .type = &type,
          .root = Rank{root},
          .persistent = flags.persistent,
          .meanwhile = flags.meanwhile == "compute" ? Meanwhile::compute
                       : flags.meanwhile == "sleep" ? Meanwhile::sleep
                                                    : Meanwhile::nothing,
          .iterations = flags.iterations};
}

/// Before anything has read the settings.
void apply_settings(const BenchFlags& flags) {
  if (!flags.executor.empty()) ::setenv("WEFT_EXECUTOR", flags.executor.c_str(), 1);
  if (flags.device == "shm") ::setenv("WEFT_TRANSPORT", "shm", 1);
  if (flags.names_network()) {
    const bool is_tcp = impl::variable("FI_PROVIDER").empty() && are_interfaces(flags.device);
    ::setenv("WEFT_TRANSPORT", is_tcp ? "tcp" : "fabric", 1);
    ::setenv("WEFT_DEVICES", flags.device.c_str(), 1);
  }
  impl::job_policy();  // a bad one is reported here once, rather than by every rank
}

/// A child looks, and complains, because loading libfabric changes what the ranks would inherit.
bool has_devices(const std::string& names) {
  const pid_t child = ::fork();
  if (child < 0) impl::fail_system("cannot start a process");
  if (child == 0) {
    ::_exit(exit_status_of([&] {
      require_devices(names);
      return 0;
    }));
  }
  int status = 0;
  return ::waitpid(child, &status, 0) < 0 || status == 0;
}

int start_bench_ranks(const Experiment& experiment, const BenchFlags& flags) {
  const int ranks = flags.ranks.value_or(2);
  std::size_t memory = 0;
  for (int rank = 0; rank < ranks; ++rank) memory += memory_needed(experiment, ranks, Rank{rank});
  const std::string reason = why_infeasible(experiment, ranks, memory);
  if (!reason.empty()) throw Failure{Failure::bad_usage, "{}", reason};
  if (flags.names_network() && !has_devices(flags.device)) return Failure::bad_usage;
  Words program{std::filesystem::read_symlink("/proc/self/exe"),
                flags.collectives,
                "--sizes=" + flags.sizes,
                "--type=" + flags.type,
                "--root=" + flags.root,
                "--meanwhile=" + flags.meanwhile};
  if (flags.iterations) program.push_back(fmt::format("--iterations={}", *flags.iterations));
  if (flags.persistent) program.emplace_back("--persistent");
  if (flags.json) program.emplace_back("--json");
  return launch(JobSpec::of(program, divide(available_cores(), ranks, std::nullopt)));
}

void run_experiment(const Communicator& world, const Experiment& experiment,
                    const BenchFlags& flags) {
  require_feasible(world, experiment);
  Circumstances circumstances{.ranks = world.size(),
                              .nodes = world.split_by_node().rank() == 0 ? 1 : 0,
                              .type = flags.type,
                              .form = flags.persistent ? "persistent" : "nonblocking",
                              .meanwhile = flags.meanwhile};
  world.allreduce(circumstances.nodes, sum);
  const auto print = [&](const std::string& text) {
    if (world.rank() == 0 && !impl::write_all(STDOUT_FILENO, text)) {
      impl::fail_system("cannot write the results");
    }
  };
  if (!flags.json) print(table_heading(circumstances));
  std::vector<Measurement> found;
  for (const impl::Collective collective : experiment.collectives) {
    const bool has_data = !only_synchronizes(collective);
    for (const std::size_t size : has_data ? experiment.sizes : std::vector<std::size_t>{0}) {
      {
        const Progress progress{world.rank() == 0,
                                fmt::format("timing {} of {} bytes", name_of(collective), size)};
        found.push_back(measure(world, experiment, collective, size));
      }
      if (!flags.json) print(table_row(found.back()));
    }
  }
  if (flags.json) print(as_json(circumstances, found));
}

int be_bench_rank(const Experiment& experiment, const BenchFlags& flags) {
  Job job{Threads::serialized};
  try {
    run_experiment(job.world(), experiment, flags);
    return 0;
  } catch (const SharedFailure& failure) {
    // One rank's status fails the job, and the launcher then has only one to report.
    if (job.world().rank() != 0) return 0;
    impl::log_line("{}", failure.what());
    return 1;
  }
}

int run_bench(Options& options) {
  const BenchFlags flags = read_bench_flags(options);
  Experiment experiment;
  try {
    apply_settings(flags);
    experiment = experiment_of(flags);
  } catch (const Error& error) {
    throw Failure{Failure::bad_usage, "{}", error.what()};
  }
  if (!std::holds_alternative<impl::NoPlace>(impl::find_place())) {
    if (flags.ranks) throw Failure{Failure::bad_usage, "leave out -n: a launcher started this job"};
    return be_bench_rank(experiment, flags);
  }
  return start_bench_ranks(experiment, flags);
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] {
    weft::cli::Options options{weft::cli::bench_usage, {words + 1, words + count}};
    return weft::cli::run_bench(options);
  });
}
