// Dividing the cores that the launcher was given among its ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft::cli {

/// Hardware threads, as the kernel numbers them.
using Cpus = std::vector<int>;

/// Where a rank runs. With no cores it is not bound.
struct Binding {
  int cores = 0;
  Cpus cpus;
};

/// The CPUs that this process may use, core by core, with neighbouring cores next to each other.
std::vector<Cpus> available_cores();

/// How many sockets have any of those.
int count_available_sockets();

/// Gives each rank a run of cores: `cores_per_rank` of them, or else its share of all. Ranks that
/// outnumber the cores are dealt out to them if each core gets as many, since the kernel is slow to
/// even out processes that keep yielding. Else they are not bound.
std::vector<Binding> divide(const std::vector<Cpus>& cores, int ranks,
                            std::optional<int> cores_per_rank);

/// Binds the calling process.
void bind_to(const Binding& binding);

/// Logs a line for each rank.
void report_bindings(const std::vector<Binding>& bindings);

/// As in `0-3,8`.
std::string as_ranges(const Cpus& cpus);

}  // namespace weft::cli
