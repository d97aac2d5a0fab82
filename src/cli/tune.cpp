// `weft tune`: measures this machine and writes a tuning file. It starts ranks of itself, unless a
// launcher has done so.
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/version.hpp"
#include "cli/call_options.hpp"
#include "cli/commands.hpp"
#include "cli/launch/launch.hpp"
#include "cli/tune/measurements.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "plan/select/job_policy.hpp"
#include "plan/select/tuning_file.hpp"
#include "process/place.hpp"
#include "runtime/membership.hpp"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;
using impl::Level;

struct Destination {
  std::string path = "weft-tuning.toml";
  bool may_replace = false;

  /// Before the measuring, so that none of it is in vain.
  void check() const {
    const fs::path folder = fs::absolute(path.empty() ? "." : path).parent_path();
    if (path.empty() || (fs::exists(path) && !fs::is_regular_file(path))) {
      throw Failure{Failure::bad_usage, "--output is '{}', which is not a plain file", path};
    }
    if (!may_replace && fs::exists(fs::symlink_status(path))) {
      throw Failure{1, "{} exists; name another --output, or replace it with --force", path};
    }
    if (::access((folder / "").c_str(), W_OK) != 0) impl::fail_system("cannot write {}", path);
  }

  /// The file appears whole or not at all.
  void write(std::string_view text) const {
    check();
    const std::string draft = fmt::format("{}.{}", path, ::getpid());
    const impl::FileDescriptor file{
        ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (file.get() < 0) impl::fail_system("cannot write {}", draft);
    if (impl::write_all(file.get(), text) && ::rename(draft.c_str(), path.c_str()) == 0) return;
    const int error = errno;
    ::unlink(draft.c_str());
    errno = error;
    impl::fail_system("cannot write {}", path);
  }
};

/// The levels are measured from the bottom up, so a hierarchy runs with its stages already tuned.
class Tuner {
 public:
  explicit Tuner(std::size_t most_bytes) : most_bytes_{most_bytes} {}

  impl::Tuning run() && {
    const impl::Placement& placement = *team_info_of(world_).placement;
    const int local_rank = placement.local_rank_of(world_.rank());
    const bool is_on_first_node = placement.node_of(world_.rank()) == 0;
    tuning_.model = calibrate(world_);
    const bool shares_first_socket =
        !placement.sockets.empty() && placement.socket_of(local_rank) == placement.socket_of(0);
    measure(Level::socket, is_on_first_node && shares_first_socket);
    measure(Level::node, is_on_first_node);
    measure(Level::leaders, local_rank == 0);
    if (placement.nodes() > 1 && placement.widest() > 1) measure(Level::all, true);
    return std::move(tuning_);
  }

 private:
  /// Rank 0 is in every team that has ranks, and keeps the results.
  void measure(Level level, bool takes_part) {
    tuning_ = impl::parse_tuning(told_by_first(world_, format_tuning(tuning_)), "the measurements");
    const auto team = split(world_, takes_part ? std::optional{0} : std::nullopt, 0);
    if (!team || team->size() == 1) return;
    if (world_.rank() == 0) {
      impl::log_line("timing level {} on {} ranks", name_of(level), team->size());
    }
    impl::Policy policy = impl::policy_from(impl::settings(), tuning_);
    policy.reproducible = false;
    const std::vector<impl::Rule> won = measure_algorithms(*team, level, policy, most_bytes_);
    tuning_.rules.insert(tuning_.rules.end(), won.begin(), won.end());
  }

  impl::Communicator& world_ = impl::world();
  std::size_t most_bytes_;
  impl::Tuning tuning_;
};

void tune_as_rank(const Destination& destination, std::size_t most_bytes) {
  impl::join_job(impl::Callers::one_at_a_time);
  const int ranks = impl::world().size();
  const bool writes = impl::world().rank() == 0;
  // Whoever fails must end the job, or the others would wait for ever.
  const int status = exit_status_of([&] {
    if (ranks < 2) throw Failure{Failure::bad_usage, "tuning needs at least 2 ranks"};
    if (writes) destination.check();
    const impl::Tuning tuning = Tuner{most_bytes}.run();
    if (!writes) return 0;
    destination.write(fmt::format(
        "# Measured by weft tune {} on {} ranks. Times are in microseconds.\n"
        "# The first rule that matches a call and can serve it decides; else the model does.\n{}",
        impl::version, ranks, format_tuning(tuning)));
    fmt::print("Wrote {} rules. To use them: export WEFT_TUNING={}\n", tuning.rules.size(),
               fs::absolute(destination.path).string());
    return 0;
  });
  if (status != 0) impl::abort_job(status);
  impl::leave_job();
}

}  // namespace

int tune(Options& options) {
  std::optional<int> ranks;
  Destination destination;
  std::string longest = "2MiB";
  options.count("-n,--ranks", ranks, most_launched_ranks,
                "How many ranks to start; one a core by default");
  options.text("-o,--output", destination.path, "FILE", "The file to write");
  options.flag("--force", destination.may_replace, "Replace the file if it exists");
  options.text("--max-bytes", longest, "SIZE", "The longest block to time; 0 fits only the model");
  options.parse();
  const std::size_t most_bytes = parse_bytes("--max-bytes", longest, "64MiB");
  // The file that WEFT_TUNING names may be the one that is yet to be written.
  ::setenv("WEFT_TUNING", "none", 1);
  ::setenv("WEFT_ALGORITHM", "auto", 1);

  if (!std::holds_alternative<impl::NoPlace>(impl::find_place())) {
    if (ranks) throw Failure{Failure::bad_usage, "-n cannot go with a launcher, which sets it"};
    tune_as_rank(destination, most_bytes);
    return 0;
  }
  if (ranks == 1) throw Failure{Failure::bad_usage, "tuning needs at least 2 ranks"};
  impl::settings();  // a bad one is reported here once, rather than by every rank
  destination.check();
  const auto cores = available_cores();
  Words program{fs::read_symlink("/proc/self/exe"), "tune", "--output=" + destination.path,
                "--max-bytes", longest};
  if (destination.may_replace) program.emplace_back("--force");
  const int count = ranks.value_or(std::max<int>(2, static_cast<int>(cores.size())));
  return launch(JobSpec::of(program, divide(cores, count, std::nullopt)));
}

}  // namespace weft::cli
