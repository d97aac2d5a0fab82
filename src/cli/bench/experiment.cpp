#include "cli/bench/experiment.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "cli/bench/workload.hpp"

namespace weft::cli {

std::size_t memory_needed(const Experiment& experiment, int ranks, Rank self) {
  std::size_t needed = 0;
  for (const impl::Collective collective : experiment.collectives) {
    const WorkloadBlocks blocks{
        {collective, experiment.type, experiment.sizes.back(), ranks, self, experiment.root}};
    needed = std::max(needed, bytes_of(blocks.input) + bytes_of(blocks.output));
  }
  return needed;
}

std::string obstacle_to(const Experiment& experiment, int ranks, std::size_t memory) {
  if (experiment.root >= ranks) {
    return fmt::format("--root is {}, but the job has {} ranks", experiment.root, ranks);
  }
  const auto present =
      static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  if (memory <= present) return {};
  return fmt::format("these sizes need {} MiB on a node that has {} MiB", memory >> 20,
                     present >> 20);
}

}  // namespace weft::cli
