// `weft exec`: becomes the program, so another launcher's binding, signals and PMI all reach it.
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/program.hpp"

namespace weft::cli {
namespace {

/// Slurm counts the tasks of a step's nodes as in `4(x2),3`.
std::string tasks_on_slurm_node() {
  int node = impl::parse_integer<int>(variable("SLURM_NODEID")).value_or(0);
  for (const std::string_view run : impl::split(variable("SLURM_STEP_TASKS_PER_NODE"), ",")) {
    const auto words = impl::split(run, "(x)");
    node -= words.size() > 1 ? impl::parse_integer<int>(words[1]).value_or(1) : 1;
    if (node < 0 && !words.empty()) return std::string{words[0]};
  }
  return {};
}

bool is_under_hydra() {
  return !variable("PMI_SIZE").empty() && !variable("MPI_LOCALNRANKS").empty();
}

/// Even with -disable-auto-cleanup, Hydra kills a host's ranks when a signal has ended one, and
/// announces other losses with SIGUSR1. A shell turns the first into an exit, and ignores the
/// second.
Words shielded_from_hydra(const Words& program) {
  Words shell{"/bin/sh", "-c", R"(trap "" USR1; "$@"; exit)", "weft"};
  shell.insert(shell.end(), program.begin(), program.end());
  return shell;
}

/// As the launcher has said it. One that has Open MPI's names has said it all.
RankPlace place_from_launcher() {
  const auto text = [](const char* name) { return std::string{variable(name)}; };
  if (is_under_hydra()) {
    return {text("PMI_RANK"), text("PMI_SIZE"), text("MPI_LOCALRANKID"), text("MPI_LOCALNRANKS")};
  }
  if (variable("SLURM_STEP_NUM_TASKS").empty() || !variable("OMPI_COMM_WORLD_SIZE").empty())
    return {};
  return {text("SLURM_PROCID"), text("SLURM_STEP_NUM_TASKS"), text("SLURM_LOCALID"),
          tasks_on_slurm_node()};
}

}  // namespace

void become_rank(const Words& program) {
  redirect_mpi_to_weft();
  export_place(place_from_launcher());
  throw cannot_start(program.front(), try_to_become(program));
}

int exec(Options& options) {
  bool shares_heap = false;
  options.flag("--shared-heap", shares_heap, shared_heap_help);
  const Words program = options.parse_up_to_program();
  if (shares_heap) preload_shared_heap();
  const bool needs_shield = is_under_hydra() && impl::settings().keep_going;
  become_rank(needs_shield ? shielded_from_hydra(program) : program);
}

}  // namespace weft::cli
