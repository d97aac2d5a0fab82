// `weft exec`: becomes the program, so another launcher's binding, signals and PMI all reach it.
#include "cli/commands.hpp"
#include "cli/program.hpp"

namespace weft::cli {

int exec(Options& options) {
  bool shares_heap = false;
  options.flag("--shared-heap", shares_heap, shared_heap_help);
  const Words program = options.parse_up_to_program();
  redirect_mpi_to_weft();
  if (shares_heap) preload_shared_heap();
  throw cannot_start(program.front(), try_to_become(program));
}

}  // namespace weft::cli
