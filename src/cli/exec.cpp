// `weft exec`: becomes the program, so another launcher's binding, signals and PMI all reach it.
#include "base/settings.hpp"
#include "cli/commands.hpp"
#include "cli/program.hpp"
#include "cli/rank_variables.hpp"

namespace weft::cli {
namespace {

/// Even with -disable-auto-cleanup, Hydra kills a host's ranks when a signal has ended one, and
/// announces other losses with SIGUSR1. A shell turns the first into an exit, and ignores the
/// second.
Words shielded_from_hydra(const Words& program) {
  Words shell{"/bin/sh", "-c", R"(trap "" USR1; "$@"; exit)", "weft"};
  shell.insert(shell.end(), program.begin(), program.end());
  return shell;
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
