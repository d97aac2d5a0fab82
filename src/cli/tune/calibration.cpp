#include "cli/tune/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/settings.hpp"
#include "cli/tune/stopwatch.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/messages.hpp"
#include "comm/construction.hpp"
#include "plan/ir/placement.hpp"

namespace weft::cli {
namespace {

using namespace impl;

constexpr std::size_t long_probe = 1 << 20;

/// To the three digits that a measurement deserves.
double rounded(double value) { return std::stod(fmt::format("{:.3g}", std::max(value, 0.0))); }

/// The first rank sends so many messages, and the second answers the last with an equal one.
double time_volley(Communicator& pair, std::size_t bytes, int messages) {
  std::vector<std::byte> buffer(bytes);
  const View data = View::of(buffer.data(), bytes);
  const Rank other{1 - pair.rank()};
  return time_together(pair, [&] {
    Status status;
    for (int message = 0; message <= messages; ++message) {
      const bool sends = (pair.rank() == 0) == (message < messages);
      sends ? send(pair, data, other, Tag{0}) : receive(pair, data, other, Tag{0}, status);
    }
  });
}

/// One way, a short message takes L + 2o, and each further one in a burst takes o.
void fit_link(Communicator& pair, LinkCosts& link, double LinkCosts::* per_byte) {
  constexpr int burst = 7;
  const double one_way = time_volley(pair, 8, 1) / 2;
  const double further = (time_volley(pair, 8, 1 + burst) - 2 * one_way) / burst;
  link.overhead = rounded(std::clamp(further, one_way / 20, one_way / 2));
  link.latency = rounded(one_way - 2 * link.overhead);
  link.*per_byte = rounded((time_volley(pair, long_probe, 1) / 2 - one_way) / long_probe);
}

/// A barrier of two is one signal and one wait, which keep the proportion of the defaults.
void fit_signals(Communicator& pair, Model& model) {
  const double time = time_together(pair, [&] { run_collective(pair, {Collective::barrier}); });
  const double scale = time / (model.signal_latency + model.wait_overhead);
  model.signal_latency = rounded(model.signal_latency * scale);
  model.wait_overhead = rounded(model.wait_overhead * scale);
}

double time_memory(Communicator& alone) {
  std::vector<double> values(2 * long_probe / sizeof(double), 1);
  const View both = View::of(values.data(), 2 * long_probe);
  const Reduction maximum{predefined(OperatorKind::max), predefined(Element::float64)};
  const View target = both.part(0, long_probe);
  return time_together(alone,
                       [&] { maximum.apply(target, target, both.part(long_probe, long_probe)); });
}

/// Rank 0 and `other` measure, while the rest wait.
void with_rank(Communicator& world, Rank other, const auto& measure) {
  const bool takes_part = world.rank() == 0 || world.rank() == other;
  const CommunicatorPtr team = split(world, takes_part ? std::optional{0} : std::nullopt, 0);
  if (team) measure(*team);
  run_collective(world, {Collective::barrier});
}

}  // namespace

Model calibrate(Communicator& world) {
  const Placement& placement = *team_info_of(world).placement;
  const bool is_all_network = settings().is_all_fabric();
  Model model;
  with_rank(world, Rank{0}, [&](Communicator& alone) {
    model.memory_per_byte = rounded(time_memory(alone) / long_probe);
  });
  if (placement.size_of(0) > 1 && !is_all_network) {
    with_rank(world, placement.rank_at(0, 1), [&](Communicator& pair) {
      fit_link(pair, model.node, &LinkCosts::processor_per_byte);
      if (team_info_of(pair).has_bank) fit_signals(pair, model);
    });
  }
  if (placement.nodes() > 1 || is_all_network) {
    with_rank(
        world, placement.nodes() > 1 ? placement.rank_at(1, 0) : Rank{1},
        [&](Communicator& pair) { fit_link(pair, model.network, &LinkCosts::wire_per_byte); });
  }
  return model;
}

}  // namespace weft::cli
