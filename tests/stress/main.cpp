// Mixes messages, collectives, one-sided calls, files, shrinking, spawning and threads by a seed,
// and checks every result.
#include <getopt.h>

#include <array>
#include <cstdio>
#include <deque>
#include <string>
#include <thread>

#include "stress/player.hpp"

namespace weft::stress {
namespace {

struct Options {
  int seed = 1;
  int steps = 100;
  int threads = 2;
  /// On one rank, which the seed picks.
  int failing_allocation = 0;
  /// The same for the first allocation from a place that the file `sites` does not list.
  int failing_site = 0;
  int interrupts = 0;
  /// A `Player::Steps`.
  int kinds = 0;
};

Options parse(int count, char** arguments) {
  constexpr std::array<option, 8> known{{{"seed", required_argument, nullptr, 0},
                                         {"steps", required_argument, nullptr, 0},
                                         {"threads", required_argument, nullptr, 0},
                                         {"failing-allocation", required_argument, nullptr, 0},
                                         {"failing-site", required_argument, nullptr, 0},
                                         {"interrupts", required_argument, nullptr, 0},
                                         {"kinds", required_argument, nullptr, 0}}};
  Options options;
  const std::array fields{
      &options.seed,         &options.steps,      &options.threads, &options.failing_allocation,
      &options.failing_site, &options.interrupts, &options.kinds};
  for (int index = 0, found = 0;
       (found = ::getopt_long(count, arguments, "", known.data(), &index)) != -1;) {
    if (found != 0) std::exit(2);
    *fields.at(index) = std::stoi(optarg);
  }
  return options;
}

void run(const Options& options) {
  std::deque<Player> players;
  for (int thread = 0; thread < options.threads; ++thread)
    players.emplace_back(MPI_COMM_WORLD, options.seed, thread);
  std::vector<std::jthread> others;
  for (int thread = 1; thread < options.threads; ++thread) {
    others.emplace_back([&, thread] {
      const Inside program{false};
      players[thread].play(options.steps, Player::Steps{options.kinds});
    });
  }
  players.front().play(options.steps, Player::Steps{options.kinds});
}

}  // namespace
}  // namespace weft::stress

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  using namespace weft::stress;
  const Inside program{false};
  const Options options = parse(count, arguments);
  int provided = 0;
  int rank = 0;
  int size = 0;
  MPI_Init_thread(&count, &arguments, options.threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm parents = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parents);
  if (parents != MPI_COMM_NULL) {
    play_together(parents, options.seed, true);
    return MPI_Finalize();
  }
  if (options.interrupts != 0) interrupt_now_and_then();
  if (rank == options.seed % size) {
    options.failing_site != 0 ? fail_allocation_at_new_site("sites")
                              : fail_allocation(options.failing_allocation);
  }
  run(options);
  call(MPI_Finalize);
  if (rank == 0) std::puts("all right");
}
