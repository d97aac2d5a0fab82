// `weft bench` becomes the program in bench/. That one loads the shared library, as a user's
// program does, and the other subcommands work without it.
#include "base/installation.hpp"
#include "cli/commands.hpp"

namespace weft::cli {

int bench(Options& options) {
  Words program = options.words();
  program.insert(program.begin(), impl::installation_prefix() + "/libexec/weft-bench");
  throw cannot_start(program.front(), try_to_become(program));
}

}  // namespace weft::cli
