// What `weft bench` is asked to measure, and what it finds.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <weft/communicator.hpp>
#include <weft/types.hpp>

#include "cli/bench/workload.hpp"
#include "plan/ir/call.hpp"

namespace weft::cli {

/// What the caller does between starting a collective and waiting for it.
enum class Meanwhile { compute, sleep, nothing };

struct Experiment {
  std::vector<impl::Collective> collectives;
  /// Of one block, in bytes.
  std::vector<std::size_t> sizes;
  const NumberType* type = nullptr;
  Rank root{};
  bool persistent = false;
  Meanwhile meanwhile = Meanwhile::compute;
  /// Without it, as many as take about a tenth of a second.
  std::optional<int> iterations;
};

/// The most that this rank's buffers take at a time.
std::size_t memory_needed(const Experiment& experiment, int ranks, Rank self);
/// Why it cannot run on this many ranks, if those on this node need this much memory. Else empty.
std::string why_infeasible(const Experiment& experiment, int ranks, std::size_t memory);

/// Times are in seconds: the median over the iterations of the slowest rank's time.
struct Measurement {
  impl::Collective collective{};
  std::size_t size = 0;
  /// The longest buffer that any rank has.
  std::size_t buffer_bytes = 0;
  int iterations = 0;
  double blocking = 0;
  /// Starting and at once waiting.
  double started = 0;
  /// What the collective adds to the caller's other work.
  std::optional<double> exposed;
};

/// All ranks throw it together, with the same words.
struct SharedFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Throws `SharedFailure` if the job's ranks or memory do not suffice for all of the experiment.
void require_feasible(const Communicator& world, const Experiment& experiment);

/// Collective. Throws `SharedFailure` if any rank gets a wrong result.
Measurement measure(const Communicator& world, const Experiment& experiment,
                    impl::Collective collective, std::size_t size);

// How `weft bench` prints what it has measured.

/// Under what the measurements were made.
struct Circumstances {
  int ranks = 1;
  int nodes = 1;
  std::string_view type;
  std::string_view form;
  std::string_view meanwhile;
};

std::string table_heading(const Circumstances& circumstances);
std::string table_row(const Measurement& measurement);
std::string as_json(const Circumstances& circumstances, std::span<const Measurement> measurements);

}  // namespace weft::cli
