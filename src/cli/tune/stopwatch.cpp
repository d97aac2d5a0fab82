#include "cli/tune/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "core/collectives.hpp"

namespace weft::cli {
namespace {

using namespace impl;

constexpr double batch_microseconds = 1500;

double time_batch(Communicator& team, const std::function<void()>& work, int repeats) {
  run_collective(team, {.kind = Collective::barrier});
  const auto start = std::chrono::steady_clock::now();
  for (int repeat = 0; repeat < repeats; ++repeat) work();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  double each = taken.count() / repeats;
  run_collective(
      team,
      {.kind = Collective::allreduce,
       .in_place = true,
       .operands = {.output = {View::of(&each, sizeof each)},
                    .reduction = {predefined(OperatorKind::max), predefined(Element::float64)}}});
  return each;
}

}  // namespace

double time_together(Communicator& team, const std::function<void()>& work) {
  work();  // makes connections and touches memory
  const double once = time_batch(team, work, 1);
  const auto repeats = static_cast<int>(std::clamp(batch_microseconds / once, 1.0, 1000.0));
  std::array<double, 5> times{};
  for (double& time : times) time = time_batch(team, work, repeats);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::string told_by_first(Communicator& team, std::string text) {
  std::size_t size = text.size();
  broadcast(team, View::of(&size, sizeof size), Rank{0});
  text.resize(size);
  broadcast(team, View::of(text.data(), size), Rank{0});
  return text;
}

}  // namespace weft::cli
