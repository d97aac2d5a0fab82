// `weft run`: its flags. The launcher itself is in launch/.
#include "base/settings.hpp"
#include "cli/commands.hpp"
#include "cli/launch/binding.hpp"
#include "cli/launch/launch.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::cli {
namespace {

constexpr int most_cores = 8192;

}  // namespace

int run(Options& options) {
  std::optional<int> ranks;
  std::optional<int> cores_per_rank;
  std::string bind_to = "core";
  bool shows_bindings = false;
  bool shares_heap = false;
  bool profiles = false;
  bool labels = false;
  JobSpec job;
  options.count("-n,--ranks", ranks, most_launched_ranks, "How many ranks to start (required)");
  options.count("--cores-per-rank", cores_per_rank, most_cores,
                "Give each rank this many cores, instead of a share of all");
  options.choice("--bind-to", bind_to, {"core", "none"}, "Whether a rank stays on its cores");
  options.flag("--report-bindings", shows_bindings, "Print each rank's CPUs before it starts");
  options.flag("--label", labels, "Start each line of output with its rank");
  options.flag("--keep-going", job.keeps_going, "Let the other ranks go on when one is lost");
  options.flag("--shared-heap", shares_heap, shared_heap_help);
  options.flag("--profile", profiles, "Print a summary of the job's communication when it ends");
  Words program = options.parse_up_to_program();
  if (!ranks) throw Failure{Failure::bad_usage, "say how many ranks to start, as in -n 4"};
  if (cores_per_rank && bind_to == "none") {
    throw Failure{Failure::bad_usage, "--cores-per-rank cannot go with --bind-to none"};
  }

  impl::job_policy();  // a bad setting is reported here once, rather than by every rank
  if (labels) job.streams.label = Streams::usual_label;
  job.apps = {{std::move(program), *ranks}};
  job.bindings = bind_to == "none" ? std::vector<Binding>(*ranks)
                                   : divide(available_cores(), *ranks, cores_per_rank);
  if (shows_bindings) report_bindings(job.bindings);
  redirect_mpi_to_weft();
  if (shares_heap) preload_shared_heap();
  if (profiles && impl::settings().profile == "none") set_variables({{"WEFT_PROFILE", "stderr"}});
  return launch(job);
}

}  // namespace weft::cli
