// Defines a collective that MPI lacks, proves it right, and runs it: each rank gets the reduction
// over a window of the ranks that end with it, round a ring, in logarithmically many hops.
#include <weft/weft.hpp>

#include <iostream>
#include <vector>

namespace {

weft::Rank on_ring(int position, int ranks) {
  return weft::Rank{(position % ranks + ranks) % ranks};
}

// A window is made of one run for each bit of its width, and a run doubles with each round.
weft::Algorithm window_reduce(int width) {
  return [width](weft::PlanBuilder& plan) {
    const std::size_t count = plan.input().size();
    // Puts what the rank `distance` behind has in `run` in front of `known`.
    const auto extend = [&](weft::Slice known, weft::Slice run, int distance) {
      const weft::Slice theirs = plan.scratch(count);
      plan.send(run, on_ring(plan.rank() + distance, plan.size()));
      plan.receive(theirs, on_ring(plan.rank() - distance, plan.size()));
      plan.reduce(known, theirs, known);
    };
    const weft::Slice run = plan.scratch(count);
    plan.copy(run, plan.input());
    for (int length = 1, covered = 0; covered < width; length *= 2) {
      if (length > 1) extend(run, run, length / 2);
      if ((width & length) == 0) continue;
      if (covered == 0) plan.copy(plan.output(), run);
      if (covered != 0) extend(plan.output(), run, covered);
      covered += length;
    }
  };
}

// What the collective means, with no thought of how it is done.
std::vector<weft::Rank> window_of(weft::Rank rank, int ranks, int width) {
  std::vector<weft::Rank> window(width);
  for (int back = 0; back < width; ++back) window[width - 1 - back] = on_ring(rank - back, ranks);
  return window;
}

bool is_proved(int ranks, int width) {
  const auto flaw = weft::verify(window_reduce(width), ranks, [&](weft::Rank rank) {
    return weft::Contract{.input_size = 3,
                          .output_size = 3,
                          .results = {{.count = 3, .ranks = window_of(rank, ranks, width)}}};
  });
  if (flaw) std::cerr << *flaw << '\n';
  return !flaw;
}

}  // namespace

int main() {
  weft::Job job;
  const weft::Communicator& world = job.world();
  constexpr int width = 3;

  for (int ranks = 1; ranks <= 16; ++ranks) {
    for (int any_width = 1; any_width <= 16; ++any_width) {
      if (!is_proved(ranks, any_width)) return 1;
    }
  }

  const int square = world.rank() * world.rank();
  int total = 0;
  world.run(window_reduce(width), square, total, weft::sum);

  int expected = 0;
  for (const int rank : window_of(world.rank(), world.size(), width)) expected += rank * rank;
  std::cout << "rank " << world.rank() << ": the last " << width << " squares add up to " << total
            << '\n';
  return total == expected ? 0 : 1;
}
